// Saving the present view as CSV.

function formatCell(cell) {
  if (typeof cell === "number") return String(Number(cell.toFixed(4)));
  // The apostrophe keeps a spreadsheet from running a review as a formula.
  const text = (cell ?? "").replace(/^(?=[=+\-@\t\r])(?![+-]\d+(\.\d+)?$)/, "'");
  return `"${text.replaceAll('"', '""')}"`;
}

function listTopicRows() {
  const isSelected = selectReviews(state);
  const reviewCount = sum(isSelected);
  const hasCosts = "rating" in filtersByKey;
  const rows = listTopics(selectFindings(state, isSelected), reviewCount).map(({ topic, counts, cost, low, high, totalCost }) => [
    topic,
    ...["", "negative", "positive", "request"].map((label) => counts.getReviews(label)),
    ...["negative", "positive"].map((label) => counts.getReviews(label) / reviewCount),
    counts.computeNet()?.value,
    ...(hasCosts ? [cost, low, high, totalCost] : []),
  ]);
  const header = ["topic", "reviews", "complaint_reviews", "praise_reviews", "request_reviews", "complaint_share", "praise_share", "net"];
  return [[...header, ...(hasCosts ? ["cost", "cost_low", "cost_high", "total_cost"] : [])], ...rows];
}

function listSentenceRows() {
  const rows = Array.from(listSentences(), (index) => [
    rowNumbers[findings.review[index]],
    topicNames[findings.topic[index]],
    data.targetNames[findings.target[index]],
    data.labels[findings.label[index]],
    data.wordingNames[findings.wording[index]],
    getSentence(findings.sentence[index]),
    ...data.filters.map((filter) => getFilterValue(filter, index)),
  ]);
  return [["row", "topic", "target", "label", "wording", "sentence", ...data.filters.map(({ name }) => name)], ...rows];
}

function exportView() {
  const [name, rows] = isDetailView() ? ["sentences", listSentenceRows()] : ["topics", listTopicRows()];
  const lines = rows.map((row) => `${row.map(formatCell).join(",")}\r\n`);
  // Excel reads UTF-8 only after a byte-order mark.
  const url = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  createElement("a", { href: url, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
