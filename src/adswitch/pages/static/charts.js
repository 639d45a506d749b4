// Draws what pages/charts.py describes. The legend is HTML, so that any name wraps and stays text.
window.drawChart = (() => {
  const escaped = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const letters = (text) => [...new Intl.Segmenter().segment(text)].map((each) => each.segment);
  // Long names often differ only at their end.
  function shortened(name) {
    const all = letters(name);
    return escaped(all.length > 26 ? `${all.slice(0, 11).join("")}…${all.slice(-14).join("")}` : name);
  }
  // Plotly shows times as UTC.
  const local = (time) => time - 60000 * new Date(time).getTimezoneOffset();

  function traces(chart, { name, colour, x, y, band }) {
    x = chart.clock ? x.map(local) : x;
    const shape = ["steps", "stack"].includes(chart.kind) ? "hv" : "linear";
    const main = { x, y, name: shortened(name), marker: { color: colour, size: 6 }, line: { color: colour, shape, width: 2 } };
    if (chart.kind === "bars") return [{ ...main, type: "bar" }];
    if (chart.kind === "stack") return [{ ...main, mode: "lines", stackgroup: "all", fillcolor: `${colour}d9`, line: { ...main.line, width: 0 } }];
    if (chart.kind === "dots") {
      const [below, above] = band.map((ends) => ends.map((end, at) => Math.abs(end - y[at])));
      return [{ ...main, mode: "markers", error_y: below && { arrayminus: below, array: above, color: colour }, marker: { color: colour, size: below ? 11 : 4 } }];
    }
    const lonely = y.some((value, at) => value !== null && (y[at - 1] ?? null) === null && (y[at + 1] ?? null) === null);
    const edge = { x, mode: "lines", hoverinfo: "skip", line: { shape, width: 0 }, fillcolor: `${colour}1f` };
    const edges = band.map((ends, side) => ({ ...edge, y: ends.map((end) => end ?? 0), fill: side ? "tonexty" : "none" }));
    return [...edges, { ...main, mode: lonely ? "lines+markers" : "lines" }];
  }

  function layout(chart, width) {
    const axis = { fixedrange: true, automargin: true, gridcolor: "#e8eaed", zerolinecolor: "#8a9099" };
    const xaxis = { ...axis, showgrid: false, zeroline: false, nticks: Math.max(3, width / 130), tickangle: 0, title: { text: chart.x_title } };
    if (chart.clock) xaxis.type = "date";
    if (chart.ticks) Object.assign(xaxis, { tickformat: "d", dtick: Math.ceil((110 * chart.ticks.length) / width), tick0: 0, labelalias: { ...chart.ticks.map(shortened) } });
    const yaxis = { ...axis, visible: !chart.plain, type: chart.log ? "log" : "linear", minorloglabels: "complete", rangemode: "tozero", nticks: 6 };
    Object.assign(yaxis, chart.percent ? { tickformat: ".3~%", hoverformat: ".2%" } : { hoverformat: ",.4~r" }, chart.top && { range: [0, chart.top] });
    const mark = (x) => ({ type: "line", x0: x, x1: x, y0: 0, y1: 1, yref: "paper", line: { color: "#1c2330", width: 1, dash: "dot" } });
    return {
      xaxis, yaxis, height: chart.height ?? 280, showlegend: false, barmode: "relative",
      shapes: (chart.clock ? chart.marks.map(local) : chart.marks).map(mark),
      hovermode: chart.kind === "dots" ? "closest" : "x unified", hoverlabel: { namelength: -1 },
      margin: { l: 8, r: 24, t: 8, b: 8 }, font: { family: "system-ui, sans-serif", size: 13, color: "#4b5563" },
    };
  }

  function part(figure, tag, className) {
    return figure.querySelector(`.${className}`) ?? figure.appendChild(Object.assign(document.createElement(tag), { className }));
  }

  return (figure, chart) => {
    part(figure, "figcaption", "title").textContent = chart.title;
    part(figure, "ul", "legend").replaceChildren(...chart.series.map(({ name, colour }) => {
      const item = document.createElement("li");
      item.style.setProperty("--colour", colour);
      item.appendChild(document.createElement("bdi")).textContent = name;
      return item;
    }));
    const plot = Object.assign(part(figure, "div", "plot"), { role: "img", ariaLabel: chart.title });
    return Plotly.react(plot, chart.series.flatMap((each) => traces(chart, each)), layout(chart, plot.clientWidth), { displayModeBar: false, responsive: true });
  };
})();

for (const figure of document.querySelectorAll("figure[data-chart]")) window.drawChart(figure, JSON.parse(figure.dataset.chart));
