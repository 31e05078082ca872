// Every page works without this script. It saves reloads and adds keys.
(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const latest = new Map();

  function on(type, selector, handle) {
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    });
  }

  function notice(className, textContent) {
    return Object.assign(document.createElement("p"), { className, textContent });
  }

  // Put the element with this id, from another address, in place of this page's own.
  async function swap(id, address, options) {
    const turn = Symbol();
    const place = document.getElementById(id);
    latest.set(id, turn);
    let found, problem = "The server did not answer.";
    try {
      const response = await fetch(address, { headers: { Accept: "text/html" }, ...options });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      found = response.ok && page.getElementById(id);
      problem = page.getElementById("error")?.textContent ?? "Sign in again, and reload the page.";
    } catch {
      // The problem above is shown.
    }
    if (latest.get(id) !== turn) return;
    place.replaceChildren(...(found ? found.childNodes : [notice("fault", problem)]));
    document.dispatchEvent(new Event("redraw"));
  }

  for (const place of all("[data-load]")) swap(place.id, place.dataset.load);

  on("submit", "[data-into]", async (form, event) => {
    event.preventDefault();
    const button = form.querySelector("button");
    const body = new URLSearchParams(new FormData(form));
    document.getElementById(form.dataset.into).replaceChildren(notice("waiting", form.dataset.waiting));
    button.disabled = true;
    await swap(form.dataset.into, form.action, { method: "POST", body });
    button.disabled = false;
  });

  on("submit", "[data-download]", async (form, event) => {
    event.preventDefault();
    const status = form.querySelector("[role=status]");
    status.textContent = "Collecting…";
    try {
      const response = await fetch(`${form.action}?${new URLSearchParams(new FormData(form))}`);
      status.textContent = response.headers.get("Morphtrace-Summary");
      if (!response.ok) {
        status.textContent = (await response.json()).error ?? "Sign in again.";
        return;
      }
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement("a"), { href, download: "cases.jsonl" }).click();
    } catch {
      status.textContent = "The server did not answer.";
    }
  });

  // Keep empty fields out of the address.
  on("formdata", "form:not([method=post])", (form, { formData }) => {
    for (const [name, value] of [...formData]) {
      if (value === "" && !form.querySelector(`[name=${name}][data-keep]`)) formData.delete(name);
    }
  });

  on("change", "[data-submit-on-change] select", (select) => select.form.requestSubmit());

  on("change", "form input[type=checkbox]", (box) => {
    const button = box.form.querySelector("[data-counts]");
    if (!button) return;
    const boxes = all(`[name=${button.dataset.counts}]`, box.form);
    if ("selectAll" in box.dataset) for (const each of boxes) each.checked = box.checked;
    const count = boxes.filter((each) => each.checked).length;
    button.dataset.none ??= button.textContent;
    button.textContent = count ? button.dataset.some.replace("{n}", count) : button.dataset.none;
  });

  on("click", ".rows tbody tr", (row, event) => {
    if (!event.target.closest("a, .tick") && getSelection().isCollapsed) {
      row.querySelector(".lead a").click();
    }
  });

  on("click", "[data-panels] a", async (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    link.parentElement.querySelector("[aria-current]")?.removeAttribute("aria-current");
    link.setAttribute("aria-current", "true");
    history.replaceState(null, "", link.href);
    await swap("span", link.parentElement.dataset.panels + new URL(link.href).searchParams.get("span"));
  });

  // The waterfall is one stop for Tab, however long it is; the arrow keys move within it.
  const spans = all("[data-panels] a");
  for (const link of spans) link.tabIndex = link.hasAttribute("aria-current") ? 0 : -1;
  const shownSpan = spans.find((link) => link.tabIndex === 0);
  if (shownSpan) shownSpan.parentElement.scrollTop = shownSpan.offsetTop - 200;
  on("keydown", "[data-panels] a", (link, event) => {
    const next = {
      ArrowDown: link.nextElementSibling,
      ArrowUp: link.previousElementSibling,
      Home: spans[0],
      End: spans.at(-1),
    }[event.key];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  });

  on("chartrange", "[data-zoom]", (_, { detail }) => {
    const address = new URL(location);
    const [since, until] = [Math.floor(detail[0]), Math.ceil(detail[1])].map((seconds) =>
      new Date(seconds * 1000).toISOString().slice(0, 19));
    address.searchParams.set("since", since);
    address.searchParams.set("until", until);
    location.assign(address);
  });

  on("click", "#theme", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const { style } = document.documentElement;
    const wanted = (style.colorScheme || system) === "dark" ? "light" : "dark";
    // Choosing the system's theme goes back to following the system.
    style.colorScheme = wanted === system ? "" : wanted;
    localStorage.setItem("theme", style.colorScheme);
    document.dispatchEvent(new Event("redraw"));
  });

  document.addEventListener("click", ({ target }) => {
    for (const menu of all(".menu[open]")) menu.open = menu.contains(target);
  });

  // A digit rates the criterion in focus, or else the first that has no rating, and moves on.
  function rate(digit) {
    const criteria = all(".rubric fieldset");
    const current = document.activeElement.closest("fieldset")
      ?? criteria.find((each) => !each.querySelector(":checked"));
    if (!current) return;
    current.querySelector(`[value="${digit}"]`).checked = true;
    (choiceIn(criteria[criteria.indexOf(current) + 1]) ?? current.form.querySelector("button")).focus();
  }

  function choiceIn(criterion) {
    return criterion?.querySelector(":checked") ?? criterion?.querySelector("input");
  }

  // On a phone the rubric is below the answer, which must be read first.
  choiceIn(document.querySelector(".rubric fieldset"))?.focus({ preventScroll: true });

  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") for (const menu of all(".menu[open]")) menu.open = false;
    const typing = event.target.matches("select, input:not([type=radio], [type=checkbox])");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (/^[012]$/.test(event.key)) rate(event.key);
    const control = all("[data-key]").find((each) => each.dataset.key === event.key.toLowerCase());
    if (!control) return;
    event.preventDefault();
    control.focus();
    control.click();
  });
})();
