// What every page shares: charts, confirmations and word of a failed request.
(() => {
  const plotlyUrl = document.currentScript.dataset.plotly;
  let plotly; // several megabytes, so only pages with a chart load it

  const loadPlotly = () =>
    (plotly ??= new Promise((onload, onerror) =>
      document.head.append(Object.assign(document.createElement("script"), { src: plotlyUrl, onload, onerror })),
    ));

  const axis = { gridcolor: "#e6eaec", zerolinecolor: "#c5ced2", automargin: true };
  const template = {
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, color: "#1b2a30", size: 13 },
      colorway: ["#0f6b6b", "#d9822b", "#4263b8", "#b5436d", "#6a8f2f", "#7a5ab5", "#56666d"],
      margin: { t: 16, r: 16, b: 40, l: 48 },
      legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      xaxis: axis,
      yaxis: axis,
    },
  };

  async function draw(element) {
    const { data, layout } = JSON.parse(element.dataset.figure);
    await loadPlotly();
    if (!element.isConnected) return;
    await Plotly.react(element, data, { template, ...layout }, { responsive: true, displayModeBar: false });
    element.dispatchEvent(new CustomEvent("chart:drawn", { bubbles: true }));
  }

  htmx.onLoad((root) => [root, ...root.querySelectorAll(".chart")].filter((e) => e.matches(".chart")).forEach(draw));
  document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
    if (target.matches?.(".js-plotly-plot")) Plotly.purge(target);
  });

  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });

  document.addEventListener("click", ({ target }) => {
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  });

  // A polled fragment must not close what the reader has opened.
  let opened = [];
  document.addEventListener("htmx:beforeSwap", () => {
    opened = [...document.querySelectorAll("details[id][open]")].map(({ id }) => id);
  });
  document.addEventListener("htmx:afterSwap", () => {
    for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  });

  function say(text) {
    Object.assign(document.getElementById("connection"), { textContent: text, hidden: !text });
  }
  document.addEventListener("htmx:beforeSwap", () => say(""));
  document.addEventListener("htmx:sendError", () => say("The server does not answer."));
  document.addEventListener("htmx:responseError", ({ detail }) =>
    say(`The request failed: ${detail.xhr.status} ${detail.xhr.statusText}`),
  );
})();
