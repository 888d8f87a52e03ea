// NFKC lets full-width and half-width forms find each other.
const fold = (text) => text.normalize("NFKC").toLowerCase();
const rowText = (row) => fold(Array.from(row.cells, (cell) => cell.textContent).join("\n"));
const box = document.getElementById("filter");
let files;

box?.addEventListener("input", () => {
  files ??= Array.from(document.querySelectorAll("section"), (section) => ({
    section,
    path: fold(section.querySelector("h2 span").textContent),
    rows: Array.from(section.querySelectorAll("tbody tr"), (row) => ({ row, text: rowText(row) })),
  }));
  const words = fold(box.value).split(/\s+/).filter(Boolean);
  let matches = 0;
  for (const { section, path, rows } of files) {
    const wanted = words.filter((word) => !path.includes(word));
    const before = matches;
    for (const { row, text } of rows) {
      row.hidden = !wanted.every((word) => text.includes(word));
      matches += row.hidden ? 0 : 1;
    }
    section.hidden = wanted.length > 0 && matches === before;
  }
  document.getElementById("matches").value = words.length ? `${matches.toLocaleString("en")} matching on this page` : "";
});
