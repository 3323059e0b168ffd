// The view of a selection: its targets, wordings, trend and groups, and every sentence behind it.

const FIRST_SENTENCE_COUNT = 12;
const FIRST_ROW_COUNT = 6;
const MIN_TYPICAL_COUNT = 3;

// Returns the findings of the present view: those with a common, specific wording first, as they
// are the most typical, and then from the latest period to the earliest.
function listSentences() {
  const indices = selectFindings(state);
  const isTypical = new Uint8Array(data.wordingNames.length);
  for (const [wording, { reviewCount }] of countByColumn(indices, "wording")) {
    const isSpecific = !["", data.generalWording].includes(data.wordingNames[wording]);
    isTypical[wording] = isSpecific && reviewCount >= MIN_TYPICAL_COUNT;
  }
  const rankCount = (filtersByKey.period?.knownCount ?? 0) + 1;
  const ranks = new Int32Array(findings.review.length);
  for (const index of indices) {
    const recency = ((columns.period?.[findings.review[index]] ?? 0) + 1) % rankCount;
    ranks[index] = isTypical[findings.wording[index]] * rankCount + recency;
  }
  return indices.sort((a, b) => ranks[b] - ranks[a] || a - b);
}

function createQuote(index) {
  const characters = [...getSentence(findings.sentence[index])];
  const classes = characters.map(() => "");
  const addClass = (name, start, length) => {
    for (let offset = start; offset < start + length; offset++) classes[offset] += `.${name}`;
  };
  addClass("target", columns.targetStarts[index], columns.targetLengths[index]);
  addClass("opinion", columns.opinionStarts[index], columns.opinionLengths[index]);
  if (state.search) {
    // Folding can change a character's length, so each folded code unit keeps its offset.
    const folded = characters.map(foldText);
    const offsets = folded.flatMap((text, offset) => Array(text.length).fill(offset));
    const query = foldText(state.search).trim();
    const start = folded.join("").indexOf(query);
    if (query && start >= 0) addClass("match", offsets[start], offsets[start + query.length - 1] - offsets[start] + 1);
  }
  const quote = createElement("blockquote", { dir: "auto" });
  for (let start = 0, end = 1; start < characters.length; end++) {
    if (end < characters.length && classes[end] === classes[start]) continue;
    const text = characters.slice(start, end).join("");
    quote.append(classes[start] ? createElement(`span${classes[start]}`, {}, text) : text);
    start = end;
  }
  return quote;
}

const getFilterValue = ({ key, values }, index) => values[columns[key][findings.review[index]]];

function createSentenceItem(index) {
  const label = data.labels[findings.label[index]];
  const values = data.filters.map((filter) => {
    const value = getFilterValue(filter, index);
    return filter.key === "rating" ? `${value} ★` : value;
  });
  const topic = state.topic ? [] : [topicNames[findings.topic[index]]];
  const source = [...topic, ...values, `row ${rowNumbers[findings.review[index]]}`].join(" · ");
  return createElement(`li.${label}`, {}, createQuote(index), createElement("small", {}, createElement("b", {}, FINDING_NAMES[label]), ` · ${source}`));
}

function createSentenceCard(counts) {
  const tabs = ["", ...Object.keys(LABEL_NAMES)]
    .filter((label) => label === (state.label ?? "") || counts.getReviews(label))
    .map((label) =>
      createElement(
        "a",
        { href: createUrl({ label, view: "sentences" }), "aria-current": label === (state.label ?? "") },
        `${LABEL_NAMES[label] ?? "All"} `,
        createElement("small", {}, formatNumber(counts.getReviews(label))),
      ),
    );
  const indices = listSentences();
  const note = `${formatCount(indices.length, "finding")} in ${formatCount(counts.getReviews(state.label), "review")}`;
  const list = createPagedList(createElement("ul.sentences"), indices, createSentenceItem, FIRST_SENTENCE_COUNT);
  return createCard("sentences", "Sentences", note, createElement("nav.tabs", { "aria-label": "Kind of finding" }, tabs), list);
}

function createWordingCard(indices) {
  const wordings = listWordings(indices);
  // In a search, the opinions that hold the query come first.
  const isMatch = ({ wording }) => foldText(wording).includes(foldText(state.search).trim());
  if (state.search) wordings.sort((a, b) => isMatch(b) - isMatch(a));
  const labels = ["negative", "positive", "request"].sort((a, b) => (b === state.label) - (a === state.label));
  const lists = labels.flatMap((label) => {
    const items = wordings.filter((item) => item.label === label);
    const scale = findMaximum(items.slice(0, FIRST_ROW_COUNT).map(({ count }) => count));
    const createItem = ({ topic, wording, count }) =>
      createEntry({ topic, label, wording }, state.topic ? wording : `${topic}: ${wording}`, createBar(label, Math.min(1, count / scale)), formatNumber(count));
    return items.length ? [createElement("h3", {}, LABEL_NAMES[label]), ...createRanking(items, createItem, "", FIRST_ROW_COUNT)] : [];
  });
  return lists.length > 0 && createCard("wordings", "What they say", "reviews, with like wordings merged", lists);
}

function createBreakdownCard(column, heading, names, indices, reviewCount) {
  const rows = Array.from(countByColumn(indices, column), ([code, counts]) => ({
    heading: names[code],
    counts,
    size: reviewCount,
    changes: { [column]: names[code] },
  })).filter((row) => row.heading);
  return rows.length > 0 && createCard(`${column}s`, `${heading}s`, "", createCountsTable(heading, rows, FIRST_ROW_COUNT));
}

// Returns [text, changes] for each level from the overview down to the present selection.
function listBreadcrumbs() {
  const crumbs = [["Overview", NO_SELECTION]];
  for (const key of ["search", "topic", "target", "wording"]) {
    const text = key === "search" || key === "wording" ? `“${state[key]}”` : state[key];
    if (state[key]) crumbs.push([text, { ...crumbs.at(-1)[1], [key]: state[key] }]);
  }
  return crumbs.length > 1 ? crumbs : [...crumbs, ["All findings", {}]];
}

function createDetailHeader(counts, reviewCount) {
  const crumbs = listBreadcrumbs();
  const links = crumbs.slice(0, -1).map(([text, changes], index) => createLink(changes, index ? text : `← ${text}`));
  const net = counts.computeNet();
  const costs = data.topics[topicNames.indexOf(state.topic)];
  const facts = [
    `${formatCount(counts.reviewCount, "review")} (${formatShare(counts.reviewCount / reviewCount || 0)})`,
    net && !state.wording && `net sentiment ${formatNet(net)} (${formatNetRange(net)})`,
    typeof costs?.cost === "number" &&
      `a complaint about ${state.topic} goes with ${formatCost(costs.cost)} (${formatCostRange({ low: costs.cost_low, high: costs.cost_high })})`,
  ];
  return createElement(
    "div.selection",
    {},
    createElement("nav.breadcrumbs", { "aria-label": "Breadcrumbs" }, links),
    createElement("h2", { id: "selection", tabindex: -1, dir: "auto" }, crumbs.at(-1)[0]),
    createElement("p", { id: "facts" }, facts.filter(Boolean).join(" · ")),
  );
}

function createDetail(isSelected, reviewCount, availableWidth) {
  // A wording has one label. Elsewhere the label chooses only the sentences.
  const indices = selectFindings({ ...state, label: state.wording ? state.label : "" }, isSelected);
  const counts = countAll(indices);
  const createGroups = ({ key, name }) =>
    createCard(`by-${key}`, `By ${name}`, "share of each group's reviews", createCountsTable(name, listFilterRows(key), 12));
  const breakdowns = [
    !state.topic && createBreakdownCard("topic", "Topic", topicNames, indices, reviewCount),
    !state.target && createBreakdownCard("target", "Target", data.targetNames, indices, reviewCount),
    !state.wording && createWordingCard(indices),
    filtersByKey.period && createTrendCard(innerWidth < 1000 ? availableWidth : availableWidth / 2 - 30),
    ...groupFilters.map(createGroups),
  ];
  return [
    createDetailHeader(counts, reviewCount),
    createElement("div.detail", {}, createSentenceCard(counts), createElement("div.stack", {}, breakdowns)),
  ];
}
