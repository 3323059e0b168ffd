// Building elements. Strings only ever become text nodes, so nothing in a review can be markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const LABEL_NAMES = { negative: "Complaints", positive: "Praise", request: "Requests", neutral: "Neutral" };
const FINDING_NAMES = { negative: "complaint", positive: "praise", request: "request", neutral: "neutral" };
const STEP_SIZE = 50;

const getElement = (id) => document.getElementById(id);

// `tag` may carry classes, as in "li.entry", and the prefix "svg:". Falsy children are left out.
function createElement(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = name.startsWith("svg:")
    ? document.createElementNS(SVG_NAMESPACE, name.slice(4))
    : document.createElement(name);
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const createLink = (changes, ...children) => createElement("a", { href: createUrl(changes) }, ...children);
const createNote = (...children) => createElement("p.note", {}, ...children);

function createCard(id, heading, note, ...children) {
  const title = createElement("h2", {}, heading, note && createElement("small", {}, note));
  return createElement("section.card", { id }, title, ...children);
}

const numberFormat = new Intl.NumberFormat("en");
const formatNumber = (value) => numberFormat.format(value);
const formatCount = (value, noun) => `${formatNumber(value)} ${noun}${value === 1 ? "" : "s"}`;

function formatShare(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share && share < 0.0995 ? 1 : 0)}%`;
}

function formatSigned(value, digits = 0) {
  const text = Math.abs(value).toFixed(digits);
  return Number(text) ? `${value > 0 ? "+" : "−"}${text}` : text;
}

const formatNet = ({ value, isUncertain }) => formatSigned(100 * value) + (isUncertain ? "*" : "");
const formatNetRange = ({ low, high }) => `${formatSigned(100 * low)} to ${formatSigned(100 * high)}`;
// A cost is shown as the change in the rating that goes with it.
const formatCost = (cost, digits = 2) => `${formatSigned(-cost, digits)} ★`;
const formatCostRange = ({ low, high }) => `${formatSigned(-high, 2)} to ${formatSigned(-low, 2)}`;

// A count that leads to its sentences. A zero has none.
const createCountLink = (changes, count, text = formatNumber(count)) =>
  count ? createLink(changes, text) : createElement("span.zero", {}, text);

// Returns `wrapper`, and a button that appends the `items` after the first ones to `list` in steps.
function createPagedList(list, items, createItem, firstCount, wrapper = list) {
  const button = createElement("button.more");
  const appendItems = (count) => {
    const shownCount = list.children.length;
    list.append(...Array.from(items.slice(shownCount, shownCount + count), createItem));
    button.hidden = list.children.length === items.length;
    button.textContent = `Show more (${formatNumber(items.length - list.children.length)} left)`;
    return list.children[shownCount];
  };
  button.onclick = () => {
    const firstNewItem = appendItems(STEP_SIZE);
    firstNewItem.tabIndex = -1;
    firstNewItem.focus();
  };
  appendItems(firstCount);
  return [wrapper, button];
}

// `createCells` returns the contents of one of `rows`, its heading first.
function createTable(className, headings, rows, createCells, firstCount) {
  const body = createElement("tbody");
  const header = createElement("tr", {}, headings.map((text) => createElement("th", { scope: "col" }, text)));
  const table = createElement(`table.${className}`, {}, createElement("thead", {}, header), body);
  const createRow = (row) => {
    const [heading, ...cells] = createCells(row);
    const dataCells = cells.map((cell) => createElement("td", {}, cell));
    return createElement("tr", {}, createElement("th", { scope: "row" }, heading), dataCells);
  };
  return createPagedList(body, rows, createRow, firstCount, createElement("div.scroll", {}, table));
}
