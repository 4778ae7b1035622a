// What a reader asks for, and the stop that answers it.
// A request has a `name`, the number `wanted` in the reader's units, and that as `words`.
// Stops run from flagging nobody to flagging everybody.

const SLACK = 1e-10; // figures come rounded to 12 digits
const THOUSANDS = /^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;
const EITHER_WAY = /^-?[1-9]\d{0,2},\d{3}$/; // 1,500 is 1500 in London and 1.5 in Paris
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

function numberIn(words) {
  if (/^-?inf$/.test(words)) return Number(words.replace("inf", "Infinity"));
  const digits = THOUSANDS.test(words) ? words.replaceAll(",", "") : words.replace(",", ".");
  return DECIMAL.test(digits) ? Number(digits) : NaN;
}

// The request that was typed for a model, or else `{ refusal }`.
function read(name, typed, model) {
  const words = model.grades.includes(typed) ? typed : typed.trim();
  if (name === "threshold" && model.grades.includes(words)) {
    return { name, words, wanted: model.grades.indexOf(words) };
  }
  if (name === "jump") {
    return Object.hasOwn(model.optima, words) ? { name, words } : { refusal: `There is no cut called ${words}.` };
  }
  const digits = words.replace("\u2212", "-").replace(/\s*%$/, "");
  const isPercent = words.endsWith("%");
  let wanted = numberIn(digits);
  if (name === "rows") {
    const isWhole = /^(\d+|[1-9]\d{0,2}([, ]\d{3})+)$/.test(words);
    if (!isWhole) return { refusal: "Type a whole number of rows, such as 500." };
    wanted = Number(words.replace(/\D/g, ""));
  } else if (name === "threshold" && model.grades.length && Math.abs(wanted) !== Infinity) {
    return { refusal: `The threshold must be one of ${model.grades.join(", ")}.` };
  } else if (EITHER_WAY.test(digits)) {
    return { refusal: `${digits} can be read in two ways. Type ${wanted} or ${wanted / 1000}.` };
  } else if (name !== "threshold") {
    if (!(wanted >= 0 && wanted <= 100)) return { refusal: "Type a percentage from 0 to 100." };
  } else if (Number.isNaN(wanted)) {
    return { refusal: "The threshold must be a number." };
  } else if (isPercent && !model.isProbability) {
    return { refusal: "These scores are not percentages. For a share of the rows, use Top %." };
  } else if (isPercent) {
    wanted = Number((wanted / 100).toPrecision(15));
  } else if (model.isProbability && wanted > 1 && wanted <= 100) {
    return { refusal: `These scores run from 0 to 1. For ${wanted}%, type ${wanted}%.` };
  } else if (model.shown.threshold.includes(words)) {
    return { name, words, wanted }; // which may have more digits than a number here holds
  }
  const request = { name, words: String(wanted).replace("Infinity", "inf"), wanted };
  return answer(request, model).stop >= 0 ? request : { refusal: outOfReach(request, model) };
}

function describe({ name, words, wanted }) {
  if (name === "jump") return `the ${words.replace("Best", "best")}`;
  if (name === "threshold") return `a threshold of ${words}`;
  if (name === "rows") return `${wanted.toLocaleString("en")} row${wanted === 1 ? "" : "s"}`;
  return name === "share" ? `the top ${words}%` : `${words}% ${name}`;
}

const isVolume = (request) => ["share", "rows"].includes(request.name);
const isForEach = (request) => isVolume(request) || request.name === "jump"; // of the models

function outOfReach(request, { values, shown }) {
  if (isVolume(request)) return "No threshold flags so few, as some scores are infinite.";
  const rates = values[request.name];
  const best = shown[request.name][rates.indexOf(Math.max(...rates))] ?? "undefined";
  return `No threshold gives ${describe(request)}. The best is ${best}.`;
}

// Each search gives -1 if it finds no stop.
const lastWith = (values, holds) => values.map(holds).lastIndexOf(true);
const bestWith = (values, least, aims, laterWins) =>
  values.reduce((best, value, stop) => {
    if (value === null || value < least * (1 - SLACK)) return best;
    const isBetter = best < 0 || aims[stop] > aims[best];
    return isBetter || (aims[stop] === aims[best] && laterWins(stop, best)) ? stop : best;
  }, -1);
const nearest = (values, wanted) =>
  values.reduce((best, value, stop) => (Math.abs(value - wanted) < Math.abs(values[best] - wanted) ? stop : best), 0);
const searches = {
  rows: (v, most) => lastWith(v.rows, (rows) => rows <= most * (1 + SLACK)),
  share: (v, most) => lastWith(v.share, (share) => share <= (most / 100) * (1 + SLACK)),
  precision: (v, least) => bestWith(v.precision, least / 100, v.recall, () => false),
  recall: (v, least) => bestWith(v.recall, least / 100, v.precision, (a, b) => v.recall[a] > v.recall[b]),
};

function atThreshold({ words, wanted }, { levels, shown, sign, whyInexact }) {
  const own = shown.threshold.indexOf(words);
  if (own >= 0) return { stop: own, isExact: true };
  const level = sign * wanted; // on the scale of the stops, where higher always flags fewer
  const stop = Math.max(lastWith(levels, (one) => one >= level), 0);
  const isExact = !whyInexact || stop === 0 || stop === levels.length - 1;
  return { stop: isExact ? stop : nearest(levels, level), isExact };
}

// It is exact where Python's own answer is among the stops.
function answer(request, model) {
  if (request.name === "jump") return { stop: model.optima[request.words] ?? model.start, isExact: true };
  const [round, stops] = model.answers[request.name] ?? [[], []];
  if (round.includes(request.wanted)) return { stop: stops[round.indexOf(request.wanted)], isExact: true };
  if (request.name === "threshold") return atThreshold(request, model);
  const stop = searches[request.name](model.values, request.wanted);
  const isEverybody = isVolume(request) && stop === model.levels.length - 1;
  const isMet = request.name === "rows" && model.values.rows[stop] === request.wanted;
  return { stop, isExact: !model.whyInexact || isEverybody || isMet };
}

// Where the answer is not what was asked for, why.
function noteOn(request, { stop, isExact }, { shown, values, whyInexact }) {
  if (request.name === "jump") return "";
  const given = shown[request.name][stop];
  if (!isExact) {
    const how = request.name === "threshold" ? "to" : isVolume(request) ? "within" : "that meets";
    return `${whyInexact}. The nearest ${how} ${describe(request)} is ${given}.`;
  }
  const least = request.name === "rows" ? request.wanted - 0.5 : 0.0099 * request.wanted;
  const isShort = isVolume(request) && values[request.name][stop] < least && values.share[stop] < 1;
  const why = "the next score would pass that, and rows with one score are never split";
  return isShort ? `You asked for ${describe(request)} and get ${given}: ${why}.` : "";
}
