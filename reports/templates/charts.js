const config = {
  font: "system-ui, sans-serif",
  view: { stroke: null },
  title: { anchor: "start", fontSize: 13, fontWeight: 600, color: "#1c2430" },
  axis: { gridColor: "#e9edf2", domainColor: "#aab3c0", tickColor: "#aab3c0", labelColor: "#4a5565", titleColor: "#4a5565", titleFontWeight: 500 },
  legend: { labelColor: "#4a5565", titleColor: "#4a5565" },
};
for (const element of document.querySelectorAll("[data-chart]")) {
  vegaEmbed(element, JSON.parse(element.dataset.chart), { actions: false, renderer: "svg", config });
}
