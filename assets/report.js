// Charts are drawn once at a fixed size, and scale as pictures do: to a phone, or to paper.
const SIXTH = 178, GAP = 24, QUIET = "#5b6472", LINE = "#e1e5eb";
const text = { labelColor: QUIET, titleColor: QUIET, titleFontWeight: 400 };
const config = {
  font: "Helvetica, Arial, sans-serif",
  view: { stroke: null },
  legend: text,
  axis: { ...text, labelFontSize: 11, gridColor: LINE, domainColor: LINE, tickColor: LINE },
};
const charts = JSON.parse(document.getElementById("charts").textContent);
const boxes = [...document.querySelectorAll("#arms input")];

async function draw(figure, { title, spec, csv }) {
  const rows = structuredClone(spec.datasets.table);
  const size = {
    width: figure.dataset.span * SIXTH - GAP,
    height: Number(figure.dataset.height),
    autosize: { type: "fit", contains: "padding" },
    description: title,
  };
  const ofArms = rows.some((row) => "arm" in row);
  const options = { renderer: "svg", actions: false, config };
  const { view } = await vegaEmbed(figure.querySelector(".chart"), { ...spec, ...size }, options);

  const files = {
    csv: async () => new Blob([csv], { type: "text/csv" }),
    svg: async () => new Blob([await view.toSVG()], { type: "image/svg+xml" }),
    png: () => view.toCanvas(3).then((canvas) => new Promise((done) => canvas.toBlob(done))),
  };
  for (const button of figure.querySelectorAll("button")) {
    button.onclick = async () => {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(await files[button.value]());
      link.download = `${title.toLowerCase().replace(/\W+/g, "-")}.${button.value}`;
      link.click();
    };
  }

  for (const box of ofArms ? boxes : []) {
    box.addEventListener("change", () => {
      const shown = boxes.filter((each) => each.checked).map((each) => each.value);
      view.data("table", structuredClone(rows.filter((row) => shown.includes(row.arm)))).runAsync();
    });
  }
}

await Promise.all([...document.querySelectorAll("figure")].map((f, i) => draw(f, charts[i])));
document.body.classList.add("drawn");
