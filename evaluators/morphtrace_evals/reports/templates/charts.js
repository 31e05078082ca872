// Draws each `figure.chart` with uPlot. Its caption reads out the point under the cursor.
const drawCharts = (() => {
  const DAY = 86400;
  const digits = (value, most = 3) => value.toLocaleString("en", { maximumSignificantDigits: most });
  const UNITS = {
    ratio: (value) => `${digits(value * 100, value > 0.9 ? 4 : 3)}%`,
    ms: (value) => (Math.abs(value) < 1000 ? `${digits(value)} ms` : `${digits(value / 1000)} s`),
    usd: (value) => `${value < 0 ? "-" : ""}$${digits(Math.abs(value))}`,
    count: (value) => value.toLocaleString("en", { maximumFractionDigits: 1 }),
  };
  const points = (value) => `${value > 0 ? "+" : ""}${digits(value * 100)} pts`;
  // Rates that are drawn against zero are differences.
  const unitOf = (chart) => (chart.yUnit === "ratio" && chart.reference === 0 ? points : UNITS[chart.yUnit]);
  const redraws = new Map();

  function clock(seconds, parts) {
    const style = { timeZone: "UTC", hourCycle: "h23", ...parts };
    return new Date(seconds * 1000).toLocaleString("en", style);
  }

  const DATE = { month: "short", day: "numeric" };
  const MINUTE = { hour: "2-digit", minute: "2-digit" };
  const SECOND = { ...MINUTE, second: "2-digit" };

  function timeLabel(seconds, step) {
    if (step >= DAY || seconds % DAY === 0) return clock(seconds, DATE);
    return clock(seconds, step < 60 ? SECOND : MINUTE);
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
      ? `${clock(chart.x[at], { ...DATE, ...SECOND })} UTC`
      : `up to ${UNITS.ms(chart.x[at])}`;
    figure.querySelector(".at").textContent = index != null ? where : showsLatest ? "latest" : "";
  }

  function layers(figure, chart) {
    const keys = figure.querySelectorAll(".key");
    const data = [chart.x], series = [{}], bands = [];
    chart.series.forEach(({ values, low, high }, position) => {
      const stroke = getComputedStyle(keys[position], "::before").backgroundColor;
      const faint = stroke.replace("rgb(", "rgba(").replace(")", ", 0.14)");
      if (low && high) {
        bands.push({ series: [data.length, data.length + 1], fill: faint });
        data.push(high, low);
        // A band needs two points, so one point's bounds are rings.
        const rings = { show: values.length === 1, stroke, fill: faint };
        series.push(...[high, low].map(() => ({ stroke: "transparent", points: { ...rings } })));
      }
      data.push(values);
      const bars = uPlot.paths.bars({ size: [0.72, 28] });
      const dots = chart.xUnit === "time" && values.filter((value) => value != null).length <= 30;
      series.push(chart.bars
        ? { fill: stroke, width: 0, paths: bars, points: { show: false } }
        : {
          stroke,
          width: 1.75,
          spanGaps: true,
          fill: chart.xUnit === "time" ? undefined : faint,
          points: { show: dots, size: 5, fill: stroke },
        });
    });
    return { data, series, bands };
  }

  function xScale({ x, xUnit, bars }) {
    const [first, last] = [x[0], x.at(-1)];
    if (xUnit !== "time") return { time: false, distr: 3, range: [first / 1.1, last * 1.1] };
    const margin = (last - first) / (bars ? 2 * (x.length - 1) : 50) || 60;
    return { time: false, range: [first - margin, last + margin] };
  }

  function yRange(chart, least, most) {
    const levels = [least, most, chart.reference].filter((value) => value != null);
    const [low, high] = levels.length ? [Math.min(...levels), Math.max(...levels)] : [0, 1];
    const isShare = chart.yUnit === "ratio" && low >= 0;
    const margin = (high - low) * 0.1 || (isShare ? 0.05 : Math.abs(high) * 0.1 || 1);
    const fromZero = low >= 0 && (!isShare || chart.xUnit !== "time");
    const bottom = fromZero ? 0 : low - margin;
    return isShare ? [Math.max(bottom, 0), Math.min(high + margin, 1)] : [bottom, high + margin];
  }

  function axes(chart, style) {
    const shared = { stroke: style.color, font: `11px ${style.fontFamily}`, ticks: { show: false } };
    const x = { ...shared, size: 26, space: 72, grid: { show: false } };
    if (chart.xUnit === "time") {
      const days = [1, 2, 7, 14, 30, 90, 365, 3650].map((count) => count * DAY);
      x.incrs = [1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 10800, 21600, 43200, ...days];
      x.values = (plot, ticks, axis, space, step) => ticks.map((tick) => timeLabel(tick, step));
    } else {
      const decades = Math.log10(chart.x.at(-1) / chart.x[0]);
      const kept = decades > 2.5 ? "1" : decades > 0.7 ? "125" : "123456789";
      x.filter = (plot, ticks) => ticks;
      x.values = (plot, ticks) =>
        ticks.map((tick) => (kept.includes(tick.toExponential()[0]) ? UNITS.ms(tick) : ""));
    }
    const whole = chart.bars && chart.yUnit === "count";
    const y = {
      ...shared,
      space: 34,
      grid: { stroke: style.borderTopColor, width: 1 },
      values: (plot, ticks) => ticks.map((t) => (whole && t % 1 ? "" : unitOf(chart)(t))),
      size: (plot, labels) => 14 + 7 * Math.max(5, ...(labels ?? []).map((label) => label.length)),
    };
    return [x, y];
  }

  function drawReference(plot, level, colour) {
    const { ctx, bbox } = plot;
    const y = plot.valToPos(level, "y", true);
    ctx.save();
    Object.assign(ctx, { strokeStyle: colour, lineWidth: devicePixelRatio });
    ctx.setLineDash([4 * devicePixelRatio, 4 * devicePixelRatio]);
    ctx.beginPath();
    ctx.moveTo(bbox.left, y);
    ctx.lineTo(bbox.left + bbox.width, y);
    ctx.stroke();
    ctx.restore();
  }

  // Under `data-zoom`, a drag announces the period that it covered.
  function announceRange(figure, plot) {
    const { left, width } = plot.select;
    const detail = [left, left + width].map((position) => plot.posToVal(position, "x"));
    if (width > 5) figure.dispatchEvent(new CustomEvent("chartrange", { bubbles: true, detail }));
  }

  function build(figure, chart, holder) {
    const style = getComputedStyle(holder);
    const { data, series, bands } = layers(figure, chart);
    const drag = { x: figure.closest("[data-zoom]") != null, setScale: false };
    const options = {
      width: holder.clientWidth,
      height: holder.clientHeight,
      padding: [8, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag },
      scales: { x: xScale(chart), y: { range: (plot, least, most) => yRange(chart, least, most) } },
      axes: axes(chart, style),
      series,
      bands,
      hooks: {
        draw: [(plot) => chart.reference != null && drawReference(plot, chart.reference, style.color)],
        setCursor: [(plot) => readOut(figure, chart, plot.cursor.idx)],
        setSelect: [(plot) => announceRange(figure, plot)],
      },
    };
    return new uPlot(options, data, holder);
  }

  function attach(figure) {
    const chart = JSON.parse(figure.dataset.chart);
    const holder = figure.querySelector(".plot");
    let plot;
    const redraw = () => {
      plot?.destroy();
      plot = holder.clientWidth ? build(figure, chart, holder) : undefined;
    };
    readOut(figure, chart, null);
    redraws.set(figure, redraw);
    new ResizeObserver(redraw).observe(holder);
    holder.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      const wanted = (plot.cursor.idx ?? chart.x.length) + step;
      const index = Math.min(Math.max(wanted, 0), chart.x.length - 1);
      figure.querySelector("figcaption").setAttribute("aria-live", "polite");
      plot.setCursor({ left: plot.valToPos(chart.x[index], "x"), top: 1 });
    });
  }

  // Call it again after adding a figure or changing the colours.
  function drawAll() {
    for (const figure of document.querySelectorAll("figure.chart")) {
      (redraws.get(figure) ?? attach)(figure);
    }
  }

  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
  drawAll();
  return drawAll;
})();
