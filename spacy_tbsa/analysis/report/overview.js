// The start view: what to fix, what people love and ask for, what changed, and all topics.

const LEADER_COUNT = 5;
const LEADER_WORDING_COUNT = 3;
const MAX_COMPARED_GROUP_COUNT = 40;
const CHANGE_SIGNS = { new: "✦", rising: "↗", falling: "↘" };

// One line of a ranking. `figure` is its main number, and `details` go on the line below.
function createEntry(changes, name, bar, figure, ...details) {
  return createElement(
    "li.entry",
    {},
    createElement("a.name", { href: createUrl(changes) }, createElement("bdi", {}, name)),
    bar,
    createElement("a.figure", { href: createUrl(changes) }, figure),
    details.filter(Boolean).map((detail) => createElement("p.note", {}, detail)),
  );
}

function createRanking(items, createItem, emptyText, firstCount = LEADER_COUNT) {
  return items.length ? createPagedList(createElement("ol"), items, createItem, firstCount) : createNote(emptyText);
}

function createLeaderCard(id, heading, label, topics, wordings, reviewCount) {
  const isByCost = label === "negative" && topics.some(({ topic, cost }) => isSpecificTopic(topic) && cost !== null);
  const getValue = ({ counts, totalCost }) => (isByCost ? (totalCost ?? -Infinity) : counts.getReviews(label));
  const leaders = topics
    .filter(({ topic, counts }) => isSpecificTopic(topic) && counts.getReviews(label))
    .sort((a, b) => getValue(b) - getValue(a) || b.counts.getReviews(label) - a.counts.getReviews(label));
  const createItem = (leader) => {
    const { topic, counts, cost, low, totalCost } = leader;
    const count = counts.getReviews(label);
    const reviews = `${formatCount(count, "review")} (${formatShare(count / reviewCount)})`;
    const chips = wordings
      .filter((item) => item.topic === topic && item.label === label && item.wording !== data.generalWording)
      .slice(0, LEADER_WORDING_COUNT)
      .map(({ wording, count }) =>
        createElement(`a.chip.${label}`, { href: createUrl({ topic, label, wording }) }, createElement("bdi", {}, wording), createElement("b", {}, formatNumber(count))),
      );
    const bar = createBar(label, getValue(leader) / getValue(leaders[0]));
    if (!isByCost) return createEntry({ topic, label }, topic, bar, reviews, chips);
    const costText =
      cost === null
        ? ", too few to estimate a cost"
        : `, each ${formatCost(cost)} (${formatCostRange(leader)})${low > 0 ? "" : ", could be chance"}`;
    const figure = cost === null ? "–" : formatCost(totalCost, leaders[0].totalCost < 0.1 ? 3 : 2);
    return createEntry({ topic, label }, topic, bar, figure, [createLink({ topic, label }, reviews), costText], chips);
  };
  const note = isByCost ? "by the drop in the mean rating associated with each" : `by reviews with ${label === "negative" ? "a complaint" : "praise"}`;
  return createCard(id, heading, note, createRanking(leaders, createItem, "Nothing specific."));
}

function createRequestCard(wordings) {
  const requests = wordings
    .filter(({ label }) => label === "request")
    .sort((a, b) => (a.topic === data.overallTopic) - (b.topic === data.overallTopic));
  const scale = requests[0]?.count;
  const createItem = ({ topic, label, wording, count }) =>
    createEntry({ topic, label, wording }, wording === data.generalWording ? `${topic} ${wording}` : wording, createBar(label, Math.min(1, count / scale)), formatCount(count, "review"));
  return createCard("requests", "What they ask for", "", createRanking(requests, createItem, "No requests were found.", 8));
}

// One result of find_changes or find_differences. It refers to the whole file, so its links do too.
function createTestEntry(test, badge, filters, baseFilters, describeShares) {
  const { topic, label, wording } = test;
  const createShare = (changes, share, count) =>
    createCountLink({ ...NO_FILTERS, topic, label, wording, ...changes }, count, formatShare(share));
  const isBad = (label !== "positive") === test.share > test.base_share;
  const name = [createElement("bdi", {}, topic), ` ${LABEL_NAMES[label].toLowerCase()}`, wording && createElement("q", {}, wording)];
  return createElement(
    "li.test",
    {},
    createElement(`span.chip.${label === "request" ? label : isBad ? "negative" : "positive"}`, {}, badge),
    createElement("a.name", { href: createUrl({ ...NO_FILTERS, topic, label, wording, ...filters }) }, name),
    createNote(describeShares(createShare(filters, test.share, test.count), createShare(baseFilters, test.base_share, test.base_count))),
  );
}

// A wording that moves with its topic adds little, so it comes after the other results.
function sortTests(tests) {
  const getKey = (test) => JSON.stringify([test.topic, test.label, test.group, test.share > test.base_share]);
  const groups = [...Map.groupBy(tests, getKey).values()];
  return [...groups.map(([first]) => first), ...groups.flatMap((group) => group.slice(1))];
}

function createChangeCard() {
  const createItem = (change) => {
    const { since } = change;
    const describeShares = (share, baseShare) => [share, ` of reviews since ${since}, `, baseShare, " before"];
    return createTestEntry(change, `${CHANGE_SIGNS[change.change]} ${change.change}`, { since }, { before: since }, describeShares);
  };
  const ranking = createRanking(sortTests(data.changes), createItem, "Nothing changed by more than chance explains.");
  return createCard("changes", "What changed", "in all reviews", ranking);
}

function createGroupCard({ key, name, values }, differences, topics) {
  const createItem = (difference) => {
    const { group, share, base_share: baseShare } = difference;
    const describeShares = (share, baseShare) => [share, ` of reviews with ${name} `, createElement("b", {}, group), ", ", baseShare, " of the others"];
    return createTestEntry(difference, share > baseShare ? "↑ more" : "↓ less", { [key]: group }, { [key]: group, except: key }, describeShares);
  };
  const cleared = { [key]: "", except: state.except === key ? "" : state.except };
  const isSelected = selectReviews({ ...state, ...cleared });
  const sizes = countReviewsByFilter(isSelected, key);
  const present = [...sizes.keys()].filter((code) => sizes[code]);
  const getPriority = (code) => (values[code] === state[key] ? Infinity : sizes[code]);
  const codes = present.toSorted((a, b) => getPriority(b) - getPriority(a)).slice(0, MAX_COMPARED_GROUP_COUNT).sort((a, b) => a - b);
  const getCell = (topic, code) => topic * values.length + code;
  const counts = countBy(selectFindings({}, isSelected), (index) => getCell(findings.topic[index], columns[key][findings.review[index]]));
  const getCount = (topic, code, label) => (counts.get(getCell(topicNames.indexOf(topic), code)) ?? NO_COUNTS).getReviews(label);
  const createCells = ({ topic }) => [
    createLink({ topic }, createElement("bdi", {}, topic)),
    ...codes.map((code) =>
      ["negative", "positive"].map((label) => {
        const count = getCount(topic, code, label);
        const link = createCountLink({ ...cleared, [key]: values[code], topic, label }, count, count ? formatShare(count / sizes[code]) : "–");
        link.className = `cell ${label}`;
        link.title = `${LABEL_NAMES[label]} in ${formatNumber(count)} of ${formatCount(sizes[code], "review")}`;
        link.style.setProperty("--strength", `${55 * Math.sqrt(count / (sizes[code] + 5))}%`);
        return link;
      }),
    ),
  ];
  const headings = codes.map((code) => [createElement("bdi", {}, values[code]), createElement("small", {}, formatCount(sizes[code], "review"))]);
  return createCard(
    `compare-${key}`,
    `Differences by ${name}`,
    "in all reviews",
    createElement("div.columns", {}, createRanking(sortTests(differences), createItem, "No group differs by more than chance explains.", 6)),
    createElement("h3", {}, "Share of each group's reviews with ", createElement("span.chip.negative", {}, "a complaint"), " and with ", createElement("span.chip.positive", {}, "praise")),
    createTable("comparison", ["Topic", ...headings], topics, createCells, 10),
    codes.length < present.length && createNote(`These are the ${codes.length} largest of ${formatNumber(present.length)} groups. Open a topic for all of them.`),
  );
}

// Returns the commonest targets of each topic, as a line of text.
function describeTopics(indices) {
  const descriptions = new Map();
  const targetCount = data.targetNames.length;
  for (const key of countBy(indices, (index) => findings.topic[index] * targetCount + findings.target[index]).keys()) {
    const [topic, target] = [topicNames[Math.floor(key / targetCount)], data.targetNames[key % targetCount]];
    const names = descriptions.get(topic) ?? descriptions.set(topic, []).get(topic);
    if (names.length < 4 && target && ![topic, ...data.productNames].map(foldText).includes(foldText(target))) names.push(target);
  }
  return descriptions;
}

function createOverview(indices, reviewCount, availableWidth) {
  const topics = listTopics(indices, reviewCount);
  const wordings = listWordings(indices);
  const targets = describeTopics(indices);
  const reservedNotes = new Map([[data.overallTopic, "praise or blame that names nothing specific"], [data.otherTopic, "what fits no topic"]]);
  const rows = topics.map(({ topic, counts }) => ({
    heading: topic,
    note: reservedNotes.get(topic) ?? targets.get(topic).join(", "),
    counts,
    size: reviewCount,
    changes: { topic },
  }));
  const answers = [
    createLeaderCard("fix", "What to fix first", "negative", topics, wordings, reviewCount),
    createLeaderCard("love", "What people love", "positive", topics, wordings, reviewCount),
    createRequestCard(wordings),
    data.changes && createChangeCard(),
  ];
  return [
    createElement("div.answers", {}, answers),
    createCard("topics", "All topics", "reviews, and their share", createCountsTable("Topic", rows, STEP_SIZE)),
    data.changes && createTrendCard(availableWidth),
    ...groupFilters.map((filter, index) => createGroupCard(filter, data.differences[index], topics)),
  ];
}
