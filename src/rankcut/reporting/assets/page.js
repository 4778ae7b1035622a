// Moves the cut. Python has worked out every stop: this only looks things up.

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

// Sections fold only here, so that all is open with scripts off. They open again for print.
let folded = all("[data-folded]");
const fold = (isFolded) => folded.forEach((section) => { section.open = !isFolded; });
addEventListener("beforeprint", () => { folded = all("details:not([open])"); fold(false); });
addEventListener("afterprint", () => fold(true));
fold(true);

const packed = Uint8Array.from(atob(byId("stops").textContent), (one) => one.charCodeAt(0));
const unpacked = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
const { models, marks, recipes } = await new Response(unpacked).json();
const [control, slider, picker, status] = ["control", "slider", "model", "status"].map(byId);
const [fields, figures, notes, lines, movable, turns] = [
  "#control input[name]", "[data-shows]", "[data-note]", "[data-line]", "[data-mark]", "[data-turn]",
].map(all);

// The whole state. Everything else follows from it, so picking a model cannot move the cut.
let picked = 0;
let request = null; // with the `model` that it was made for; none at the report's own cut

let answers; // by model: its stop, and the request if that was put to this model

function answerAll() {
  if (!request) return models.map((model) => ({ stop: model.start }));
  const lead = models[request.model];
  const share = lead.values.share[answer(request, lead).stop];
  return models.map((model) => {
    if (model !== lead && !isForEach(request)) return { stop: nearest(model.values.share, share) };
    const found = answer(request, model);
    return { stop: Math.max(found.stop, 0), isExact: found.isExact, request };
  });
}

const isMoved = () => answers.some(({ stop }, index) => stop !== models[index].start);
const note = (index) => (answers[index].request ? noteOn(request, answers[index], models[index]) : "");
const asTyped = (index, name) => (answers[index].isExact && request.name === name ? request.words : null);

function shown(index, name) {
  const at = (column) => models[index].shown[column][answers[index].stop];
  const threshold = asTyped(index, "threshold") ?? at("threshold");
  return name === "threshold" ? threshold : at(name).replace("{threshold}", () => threshold);
}

function requestInWords() {
  const asked = `You asked for ${describe(request)}`;
  if (models.length === 1 || isForEach(request)) return `${asked}.`;
  const name = `\u2068${models[request.model].name}\u2069`; // kept apart, as <bdi> would
  return `${asked} in ${name}. The others flag as nearly the same share as they can here.`;
}

function say(words, { isForReaders = false } = {}) {
  status.textContent = words;
  status.classList.toggle("for-readers", isForReaders);
}

function render() {
  answers = answerAll();
  for (const figure of figures) figure.textContent = shown(figure.dataset.model, figure.dataset.shows);
  for (const one of notes) one.textContent = note(one.dataset.note);
  for (const line of lines) {
    const threshold = shown(line.dataset.line, "threshold");
    const { code, grades } = models[line.dataset.line];
    const number = threshold.includes("inf") ? `float('${threshold}')` : threshold;
    line.textContent = `${code}.at(${grades.includes(threshold) ? JSON.stringify(threshold) : number})`;
  }
  for (const element of movable) {
    const { model, across, up } = marks[element.dataset.mark];
    const { stop } = answers[model];
    element.setAttribute("visibility", across[stop] === null ? "hidden" : "visible");
    if (across[stop] !== null) element.setAttribute("transform", `translate(${across[stop]} -${up[stop]})`);
  }
  for (const turn of turns) turn.classList.toggle("waiting", Number(turn.dataset.turn) !== picked);
  for (const one of fields) {
    const words = shown(picked, one.name);
    one.value = asTyped(picked, one.name) ?? (one.name === "threshold" ? words : words.replace(/%|undefined/, ""));
  }
  if (picker) picker.selectedIndex = picked;
  slider.max = models[picked].levels.length - 1;
  slider.value = answers[picked].stop;
  slider.setAttribute("aria-valuetext", shown(picked, "sentence"));
  byId("now").textContent = shown(picked, "sentence");
  byId("asked").textContent = request ? requestInWords() : "";
  say(note(picked));
  document.body.classList.toggle("is-moved", isMoved());
}

// Gives the reason, and changes nothing, if the request is refused.
function ask(name, words, model = picked) {
  const found = read(name, words, models[model]);
  if (!found.refusal) request = { ...found, model };
  return found.refusal;
}

// Browsers refuse a flood of changes to the address, so a long drag writes only its end.
let burst = 0;
let settling;
function remember() {
  if (location.protocol === "about:") return; // framed in a notebook
  const state = new URLSearchParams();
  if (request) state.set(request.name, request.words);
  if (picked) state.set("model", models[picked].name);
  if (request && request.model !== picked) state.set("for", models[request.model].name);
  const write = () => history.replaceState(null, "", `#${state}`);
  if (burst++ < 30) write();
  clearTimeout(settling);
  settling = setTimeout(() => { burst = 0; write(); }, 300);
}

function restore() {
  const state = new URLSearchParams(location.hash.slice(1));
  const named = (name) => Math.max(models.findIndex((model) => model.name === name), 0);
  const name = [...fields.map((one) => one.name), "jump"].find((one) => state.has(one));
  picked = named(state.get("model"));
  request = null;
  const refusal = name && ask(name, state.get(name), state.has("for") ? named(state.get("for")) : picked);
  render();
  if (refusal) say(refusal);
}

// An action changes the state, or gives the reason why not.
function on(element, event, act) {
  element?.addEventListener(event, () => {
    const refusal = act();
    if (refusal) return say(refusal);
    render();
    remember();
    if (element.name && !status.textContent) say(shown(picked, "sentence"), { isForReaders: true });
  });
}

on(slider, "input", () => ask("threshold", models[picked].shown.threshold[slider.value]));
on(byId("reset"), "click", () => { request = null; });
on(picker, "change", () => { picked = picker.selectedIndex; });
for (const button of all("#optima button")) {
  on(button, "click", () => ask("jump", button.textContent));
}
for (const one of fields) on(one, "change", () => ask(one.name, one.value));
for (const link of all("[data-recipe]")) {
  offerDownload(link, recipes[link.dataset.recipe], {
    models,
    figure: (index, name) => field(models[index].values[name]?.[answers[index].stop], shown(index, name)),
    movedTo: () => isMoved() && request,
  });
}
control.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", restore);
byId("optima").hidden = !all("#optima button").length;
restore();
control.hidden = false;
