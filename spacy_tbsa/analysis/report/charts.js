// Bars, tables of counts and the trend.

const MAX_PERIOD_WIDTH = 110;
const PERIOD_LABEL_WIDTH = 76;

function createBar(label, fraction) {
  const fill = createElement(`i.${label}`);
  fill.style.width = fraction > 0 ? `max(2px, ${100 * fraction}%)` : 0;
  return createElement("span.bar", { "aria-hidden": true }, fill);
}

// Each of `rows` has a `heading`, its `counts`, the `changes` to the state that select it, and the
// `size` that its shares refer to.
function createCountsTable(heading, rows, firstCount) {
  const getShare = ({ counts, size }, label) => counts.getReviews(label) / size || 0;
  const scale = findMaximum(rows.flatMap((row) => [getShare(row, "negative"), getShare(row, "positive")]));
  const hasRequests = rows.some(({ counts }) => counts.getReviews("request"));
  const createCells = (row) => {
    const { counts, changes } = row;
    const createCount = (label) => createCountLink({ ...changes, label }, counts.getReviews(label));
    const createShare = (label) =>
      createElement(
        `div.share.${label}`,
        {},
        createBar(label, getShare(row, label) / scale),
        createElement("span.figure", {}, createCount(label), createElement("small", {}, formatShare(getShare(row, label)))),
      );
    const net = counts.computeNet();
    const netCell = net && [
      createLink({ ...changes, label: "" }, formatNet(net)),
      createElement("small.range", {}, formatNetRange(net)),
    ];
    return [
      [createLink({ ...changes, label: "" }, createElement("bdi", {}, row.heading)), row.note && createElement("small.members", {}, row.note)],
      createCount(""),
      createShare("negative"),
      createShare("positive"),
      ...(hasRequests ? [createCount("request")] : []),
      netCell || "–",
    ];
  };
  const headings = [heading, "Reviews", "Complaints", "Praise", ...(hasRequests ? ["Requests"] : []), "Net"];
  return createTable("counts", headings, rows, createCells, firstCount);
}

// Returns a row of `createCountsTable` for each value of the filter `key`, whichever is chosen.
function listFilterRows(key) {
  const cleared = key === "period" ? { since: "", before: "" } : {};
  if (state.except === key) cleared.except = "";
  const view = { ...state, ...cleared, [key]: "", label: state.wording ? state.label : "" };
  const isSelected = selectReviews(view);
  const counts = countByFilter(selectFindings(view, isSelected), key);
  const sizes = countReviewsByFilter(isSelected, key);
  const rows = filtersByKey[key].values.map((heading, code) => ({
    heading,
    code,
    counts: counts.get(code) ?? NO_COUNTS,
    size: sizes[code],
    changes: { ...cleared, [key]: heading, view: "sentences" },
  }));
  return rows.filter(({ size }) => size);
}

// Praise goes up and complaints go down, each as a share of the period's reviews.
function createTrendChart(rows, availableWidth) {
  const [left, top, plotHeight, height] = [44, 8, 160, 196];
  const step = Math.max(4, Math.min(MAX_PERIOD_WIDTH, (availableWidth - left - 24) / rows.length));
  const width = left + step * rows.length + 24;
  const series = state.label === "request" ? [["request", -1]] : [["positive", -1], ["negative", 1]];
  const [up, down = 0] = series.map(([label]) => findMaximum(rows.map(({ counts, size }) => counts.getReviews(label) / size)));
  const scale = plotHeight / (up + down || 1);
  const axis = top + up * scale;
  const chart = createElement("svg:svg", { viewBox: `0 0 ${width} ${height}`, width, role: "group" });
  const createText = (text, x, y, anchor) => createElement("svg:text", { x, y, "text-anchor": anchor }, text);
  for (const share of new Set([0, -up, down])) {
    const y = axis + share * scale;
    chart.append(createElement(share ? "svg:line.grid" : "svg:line.axis", { x1: left, x2: width - 24, y1: y, y2: y }));
    if (!share || Math.abs(y - axis) > 12) chart.append(createText(formatShare(Math.abs(share)), left - 6, y + 4, "end"));
  }
  rows.forEach(({ heading, counts, size, changes }, index) => {
    const x = left + step * index;
    for (const [label, side] of series) {
      const count = counts.getReviews(label);
      if (!count) continue;
      const length = Math.max(2, (scale * count) / size);
      const description = `${heading}: ${LABEL_NAMES[label]} in ${formatNumber(count)} of ${formatCount(size, "review")}`;
      const isDimmed = state.period && state.period !== heading;
      const link = createElement(
        `svg:a.${label}${isDimmed ? ".dimmed" : ""}`,
        { href: createUrl({ ...changes, label }), "aria-label": description, tabindex: -1 },
        createElement("svg:title", {}, description),
        createElement("svg:rect.hit", { x, width: step, y: side < 0 ? top : axis, height: scale * (side < 0 ? up : down) }),
        createElement("svg:rect", { x: x + 0.15 * step, width: 0.7 * step, y: side < 0 ? axis - length - 1 : axis + 1, height: length }),
      );
      chart.append(link);
    }
    if (index % Math.ceil((PERIOD_LABEL_WIDTH - 14 * (heading.length < 8)) / step) === 0) {
      chart.append(createText(heading, x + step / 2, height - 8, "middle"));
    }
  });
  return createElement("div.scroll", {}, chart);
}

function createTrendCard(availableWidth) {
  const rows = listFilterRows("period");
  const datedRows = rows.filter(({ code }) => code < filtersByKey.period.knownCount);
  const legend = state.label === "request" ? "requests" : "praise above the line, complaints below";
  return createCard(
    "trend",
    "Trend",
    `share of reviews: ${legend}`,
    datedRows.length ? createTrendChart(datedRows, availableWidth) : createNote("No dated reviews."),
    createElement("details", {}, createElement("summary", {}, "Figures for each period"), createCountsTable("Period", rows, 24)),
  );
}
