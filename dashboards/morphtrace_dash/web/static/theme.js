// Runs before the first paint, so that a chosen theme does not flash.
document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
