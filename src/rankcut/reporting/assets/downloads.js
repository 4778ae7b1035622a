// Builds the files that no link holds: long tables, and tables at the reader's cut.
// A recipe has rows of fields. In its live rows, [model, name] stands for a figure at the cut.

// Where Python sent only the text of a figure, that goes in as a plain number.
function field(number, words) {
  if (number !== undefined) return number ?? "";
  const digits = words.replace(/,|undefined/g, "");
  return digits.endsWith("%") ? Number(`${digits.slice(0, -1)}e-2`) : digits;
}

function everyCut({ headers, values, shown }) {
  const names = Object.keys(headers);
  const row = (_, stop) => names.map((name) => field(values[name]?.[stop], shown[name][stop]));
  return [Object.values(headers), ...shown.threshold.map(row)];
}

function linkTo(rows) {
  const file = rows.map((row) => `${row.join(",")}\r\n`).join("");
  return `data:text/csv;charset=utf-8,${encodeURIComponent(`\ufeff${file}`)}`; // the mark is for Excel
}

// `figure` gives a field at the cut, and `movedTo` the reader's request if it has moved the cut.
function offerDownload(link, { rows, liveRows, everyCutOf }, { models, figure, movedTo }) {
  const [name, own] = [link.download, link.hidden ? null : link.href];
  const atTheCut = (row) => row.map((one) => (Array.isArray(one) ? figure(...one) : one));
  const prepare = () => {
    const request = liveRows && movedTo();
    link.href = request ? linkTo(liveRows.map(atTheCut)) : own ?? linkTo(rows ?? everyCut(models[everyCutOf]));
    link.download = request ? `${name.slice(0, -4)}-${request.name}-${request.words}.csv` : name;
  };
  for (const event of ["click", "contextmenu"]) link.addEventListener(event, prepare);
  link.hidden = false;
}
