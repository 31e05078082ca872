// Draws each `figure.chart` with Chart.js. Its caption reads out the point under the cursor.
(() => {
  const DAY = 86400;
  const TICK_PIXELS = 72;
  const TIME_STEPS = [1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 10800, 21600, 43200]
    .concat([1, 2, 7, 14, 30, 90, 365].map((days) => days * DAY));
  const numbers = (style) => new Intl.NumberFormat("en", style).format;
  const digits = numbers({ maximumSignificantDigits: 3 });
  const moreDigits = numbers({ maximumSignificantDigits: 4 });
  const UNITS = {
    ratio: (value) => `${(value > 0.9 ? moreDigits : digits)(value * 100)}%`,
    ms: (value) => (Math.abs(value) < 1000 ? `${digits(value)} ms` : `${digits(value / 1000)} s`),
    usd: (value) => `${value < 0 ? "-" : ""}$${digits(Math.abs(value))}`,
    count: numbers({ maximumFractionDigits: 2 }),
  };
  const points = (value) => `${value > 0 ? "+" : ""}${digits(value * 100)} pts`;
  // Rates that are drawn against zero are differences.
  const unitOf = (chart) => (chart.yUnit === "ratio" && chart.reference === 0 ? points : UNITS[chart.yUnit]);
  const redraws = new Map();

  const dates = new Intl.DateTimeFormat("en", { timeZone: "UTC", month: "short", day: "numeric" });
  const date = (seconds) => dates.format(seconds * 1000);
  const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 19);

  function timeLabel(seconds, step) {
    if (step >= DAY || seconds % DAY === 0) return date(seconds);
    return clock(seconds).slice(0, step < 60 ? 8 : 5);
  }

  function readOut(figure, chart, index) {
    const at = index ?? chart.x.length - 1;
    const show = unitOf(chart);
    // At rest, a line shows its latest value, and a total or a distribution shows none.
    const showsLatest = !chart.bars && chart.xUnit === "time";
    figure.querySelectorAll(".key b").forEach((place, position) => {
      const { values, low, high } = chart.series[position];
      const resting = index == null && !showsLatest;
      const own = index ?? values.findLastIndex((value) => value != null);
      const bounded = low?.[own] != null && high?.[own] != null;
      const interval = bounded ? ` (${show(low[own])} to ${show(high[own])})` : "";
      place.textContent = resting ? "" : values[own] == null ? "–" : show(values[own]) + interval;
    });
    const where = chart.xUnit === "time"
      ? `${date(chart.x[at])}, ${clock(chart.x[at])} UTC`
      : `up to ${UNITS.ms(chart.x[at])}`;
    figure.querySelector(".at").textContent = index != null ? where : showsLatest ? "latest" : "";
  }

  function datasets(figure, chart) {
    const keys = figure.querySelectorAll(".key");
    const along = (values) => values.map((y, index) => ({ x: chart.x[index], y }));
    return chart.series.flatMap(({ values, low, high }, position) => {
      const colour = getComputedStyle(keys[position], "::before").backgroundColor;
      const faint = colour.replace("rgb(", "rgba(").replace(")", ", 0.14)");
      const data = along(values);
      if (chart.bars) {
        const shape = { grouped: false, maxBarThickness: 28, order: -position };
        return [{ type: "bar", data, backgroundColor: colour, ...shape }];
      }
      const sparse = chart.xUnit === "time" && values.filter((value) => value != null).length <= 30;
      const line = {
        data,
        borderColor: colour,
        borderWidth: 1.75,
        borderJoinStyle: "round",
        backgroundColor: faint,
        fill: chart.xUnit === "time" ? false : "origin",
        spanGaps: true,
        pointRadius: sparse ? 2 : 0,
        pointBackgroundColor: colour,
      };
      if (!low || !high) return [line];
      // A band needs two points, so one point's bounds are dashes.
      const dashes = { pointStyle: "line", pointBorderWidth: 1.5, pointRadius: values.length === 1 ? 8 : 0 };
      const bound = { borderColor: colour, borderWidth: 0, backgroundColor: faint, ...dashes };
      return [line, { ...bound, data: along(high), fill: "+1" }, { ...bound, data: along(low) }];
    });
  }

  function timeAxis({ x, bars }) {
    const margin = (x.at(-1) - x[0]) / (bars ? 2 * (x.length - 1) : 50) || 60;
    const [min, max] = [x[0] - margin, x.at(-1) + margin];
    let step;
    function afterBuildTicks(axis) {
      const least = ((max - min) * TICK_PIXELS) / Math.max(axis.chart.width - 60, TICK_PIXELS);
      step = TIME_STEPS.find((seconds) => seconds >= least) ?? least;
      axis.ticks = [];
      for (let value = Math.ceil(min / step) * step; value <= max; value += step) axis.ticks.push({ value });
    }
    return { type: "linear", min, max, afterBuildTicks, label: (value) => timeLabel(value, step) };
  }

  function latencyAxis({ x }) {
    const decades = Math.log10(x.at(-1) / x[0]);
    const kept = decades > 2.5 ? [1] : decades > 0.7 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
    const [min, max] = [x[0] / 1.1, x.at(-1) * 1.1];
    const values = Array.from({ length: 12 }, (_, power) => kept.map((n) => n * 10 ** (power - 2))).flat();
    const ticks = values.filter((value) => min <= value && value <= max).map((value) => ({ value }));
    const afterBuildTicks = (axis) => { axis.ticks = [...ticks]; };
    return { type: "logarithmic", min, max, afterBuildTicks, label: UNITS.ms };
  }

  function scales(chart, style) {
    const text = { color: style.color, font: { size: 11, family: style.fontFamily } };
    const { label, ...x } = chart.xUnit === "time" ? timeAxis(chart) : latencyAxis(chart);
    const isRate = chart.yUnit === "ratio" && chart.xUnit === "time";
    const precision = chart.bars && chart.yUnit === "count" ? 0 : undefined;
    // One very slow period would otherwise flatten all the others.
    const measured = chart.series.flatMap(({ values }) => values.filter((value) => value != null));
    const [least, most] = [Math.min(...measured), Math.max(...measured)];
    const isSteep = chart.yUnit === "ms" && chart.reference == null && least > 0 && most > 100 * least;
    const y = {
      type: isSteep ? "logarithmic" : "linear",
      afterBuildTicks(axis) {
        if (isSteep) axis.ticks = axis.ticks.filter(({ value }) => Number.isInteger(Math.log10(value)));
      },
      beginAtZero: !isRate && !isSteep,
      suggestedMin: chart.reference,
      suggestedMax: chart.reference,
      // A flat line at 0% or 100% must not push a rate's axis past them.
      afterDataLimits(axis) {
        if (chart.yUnit === "ratio" && chart.reference !== 0 && axis.max - axis.min < 0.02) {
          if (axis.min >= 0) axis.min = Math.max(axis.min - 0.02, 0);
          axis.max = Math.min(axis.max + 0.02, 1);
        }
      },
      border: { display: false },
      grid: { color: style.borderTopColor, drawTicks: false },
      ticks: { ...text, padding: 8, maxTicksLimit: 5, precision, callback: (value) => unitOf(chart)(value) },
    };
    const plain = { offset: false, border: { display: false }, grid: { display: false } };
    return { x: { ...x, ...plain, ticks: { ...text, maxRotation: 0, callback: label } }, y };
  }

  function drawReference({ ctx, chartArea, scales: { y } }, level, colour) {
    ctx.save();
    Object.assign(ctx, { strokeStyle: colour, lineWidth: 1 });
    ctx.setLineDash([4, 4]);
    ctx.beginPath();
    ctx.moveTo(chartArea.left, y.getPixelForValue(level));
    ctx.lineTo(chartArea.right, y.getPixelForValue(level));
    ctx.stroke();
    ctx.restore();
  }

  function build(figure, chart, holder) {
    const style = getComputedStyle(holder);
    const afterDraw = (plot) => {
      if (chart.reference != null) drawReference(plot, chart.reference, style.color);
    };
    return new Chart(holder.querySelector("canvas"), {
      type: "line",
      data: { datasets: datasets(figure, chart) },
      plugins: [{ id: "reference", afterDraw }],
      options: {
        animation: false,
        maintainAspectRatio: false,
        events: [],
        clip: 8,
        plugins: { legend: { display: false }, tooltip: { enabled: false } },
        scales: scales(chart, style),
      },
    });
  }

  function attach(figure) {
    const chart = JSON.parse(figure.dataset.chart);
    const holder = figure.querySelector(".plot");
    const marker = holder.querySelector(".marker");
    let plot, index, dragFrom;

    function mark(from, to) {
      marker.hidden = from == null;
      Object.assign(marker.style, { left: `${Math.min(from, to)}px`, width: `${Math.abs(to - from)}px` });
    }

    function point(wanted) {
      index = wanted;
      const pixel = index == null ? null : plot.scales.x.getPixelForValue(chart.x[index]);
      mark(pixel, pixel);
      readOut(figure, chart, index);
    }

    holder.addEventListener("pointermove", ({ offsetX }) => {
      const distances = chart.x.map((x) => Math.abs(plot.scales.x.getPixelForValue(x) - offsetX));
      point(distances.indexOf(Math.min(...distances)));
      if (dragFrom != null) mark(dragFrom, offsetX);
    });
    for (const type of ["pointerleave", "blur"]) {
      holder.addEventListener(type, () => point((dragFrom = null)));
    }
    holder.addEventListener("keydown", ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (!step) return;
      figure.querySelector("figcaption").setAttribute("aria-live", "polite");
      point(Math.min(Math.max((index ?? chart.x.length) + step, 0), chart.x.length - 1));
    });
    // Under `data-zoom`, a drag announces the period that it covered.
    holder.addEventListener("mousedown", ({ offsetX, button }) => {
      if (button === 0 && figure.closest("[data-zoom]")) dragFrom = offsetX;
    });
    holder.addEventListener("mouseup", ({ offsetX }) => {
      const pixels = [dragFrom ?? offsetX, offsetX].sort((a, b) => a - b);
      const detail = pixels.map((pixel) => plot.scales.x.getValueForPixel(pixel));
      dragFrom = null;
      if (pixels[1] - pixels[0] > 5) figure.dispatchEvent(new CustomEvent("chartrange", { bubbles: true, detail }));
    });

    redraws.set(figure, () => {
      plot?.destroy();
      plot = build(figure, chart, holder);
    });
    readOut(figure, chart, null);
  }

  function drawAll() {
    for (const figure of document.querySelectorAll("figure.chart")) {
      if (figure.closest("details:not([open])")) continue;
      if (!redraws.has(figure)) attach(figure);
      redraws.get(figure)();
    }
  }

  // A page sends `redraw` after adding a figure or changing its colours.
  document.addEventListener("redraw", drawAll);
  document.addEventListener("toggle", drawAll, true);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
  // The page's text is painted first.
  requestAnimationFrame(() => setTimeout(drawAll));
})();
