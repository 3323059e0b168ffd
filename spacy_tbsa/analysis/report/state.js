// The view is a function of the URL's fragment, so reloading, Back and a sent link all restore it.

// These choose findings. Any of them opens the detail view.
const SELECTION_KEYS = ["view", "topic", "target", "wording", "label", "search"];
// These choose reviews. `except` names a filter to invert.
const FILTER_KEYS = [...Object.keys(filtersByKey), "since", "before", "except"];

const createEmptyState = (keys) => Object.fromEntries(keys.map((key) => [key, undefined]));
const NO_SELECTION = createEmptyState(SELECTION_KEYS);
const NO_FILTERS = createEmptyState(FILTER_KEYS);

function readState() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const entries = [...SELECTION_KEYS, ...FILTER_KEYS].map((key) => [key, parameters.get(key)]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

let state = readState();

// Returns the URL of the present state with `changes`. An empty value removes its key.
function createUrl(changes) {
  const entries = Object.entries({ ...state, ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

const isDetailView = () => SELECTION_KEYS.some((key) => state[key]);

// Returns a flag per review: whether it passes the filters of `view`.
function selectReviews(view) {
  const isSelected = new Uint8Array(rowNumbers.length).fill(1);
  const restrict = (key, isAccepted) => {
    const codes = columns[key];
    for (let review = 0; review < codes.length; review++) {
      if (!isAccepted(codes[review])) isSelected[review] = 0;
    }
  };
  for (const { key, values, knownCount } of data.filters) {
    const chosen = values.indexOf(view[key]);
    if (view[key] && view.except === key) restrict(key, (code) => code !== chosen && code < knownCount);
    else if (view[key]) restrict(key, (code) => code === chosen);
    if (key !== "period") continue;
    const [first, end] = [values.indexOf(view.since), values.indexOf(view.before)];
    if (view.since) restrict(key, (code) => code >= first && code < knownCount);
    if (view.before) restrict(key, (code) => code < end);
  }
  return isSelected;
}

let lastSearch = {};

// Returns the indices of the findings that `view` selects, in the reviews of `isSelected`.
function selectFindings(view, isSelected = selectReviews(view)) {
  const conditions = [[findings.review, isSelected]];
  const names = { topic: topicNames, target: data.targetNames, wording: data.wordingNames, label: data.labels };
  for (const [key, values] of Object.entries(names)) {
    if (view[key]) conditions.push([findings[key], Uint8Array.from(values, (name) => name === view[key])]);
  }
  if (view.search) {
    if (lastSearch.query !== view.search) {
      lastSearch = { query: view.search, isMatch: searchSentences(view.search) };
    }
    conditions.push([findings.sentence, lastSearch.isMatch]);
  }
  const indices = new Int32Array(findings.review.length);
  let count = indices.length;
  for (let index = 0; index < count; index++) indices[index] = index;
  for (const [codes, isAccepted] of conditions) {
    const candidateCount = count;
    count = 0;
    for (let position = 0; position < candidateCount; position++) {
      if (isAccepted[codes[indices[position]]]) indices[count++] = indices[position];
    }
  }
  return indices.subarray(0, count);
}
