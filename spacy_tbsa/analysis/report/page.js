// The header's controls, and rendering the state.

const SEARCH_DELAY_MS = 250;
const CARD_PADDING = 44;

// The scroll position and focused link of each view that was left, for a return to it.
const positions = new Map();
let renderedUrl;

function createFilterControl({ key, name, values }) {
  const select = createElement("select", { id: key, autocomplete: "off" }, new Option("All", ""));
  for (const value of values) select.add(new Option(value, value));
  select.onchange = () => {
    const range = key === "period" ? { since: "", before: "" } : {};
    location.hash = createUrl({ ...range, [key]: select.value, except: state.except === key ? "" : state.except });
  };
  return createElement("label", {}, createElement("span", {}, name), select);
}

function renderHeader(isSelected, reviewCount, indices) {
  const totals = [formatCount(reviewCount, "review"), createLink({ ...NO_SELECTION, view: "sentences" }, formatCount(indices.length, "finding"))];
  if (reviewCount < isSelected.length) totals[0] = `${formatNumber(reviewCount)} of ${formatCount(isSelected.length, "review")}`;
  if (filtersByKey.rating) {
    const { values, knownCount } = filtersByKey.rating;
    const sizes = countReviewsByFilter(isSelected, "rating").slice(0, knownCount);
    const total = sum(sizes.map((size, code) => size * values[code]));
    if (sum(sizes)) totals.push(`mean rating ${(total / sum(sizes)).toFixed(2)} ★`);
  }
  getElement("totals").replaceChildren(...totals.flatMap((total, index) => (index ? [" · ", total] : [total])));

  const active = [];
  for (const { key, name } of data.filters) {
    const isInverted = state.except === key;
    getElement(key).value = isInverted ? "" : (state[key] ?? "");
    if (state[key]) active.push([`${name}: ${isInverted ? "not " : ""}${state[key]}`, { [key]: "", ...(isInverted && { except: "" }) }]);
  }
  for (const key of ["since", "before"]) if (state[key]) active.push([`${key} ${state[key]}`, { [key]: "" }]);
  const createChip = ([text, changes]) => createElement("a.chip.neutral", { href: createUrl(changes), title: "Remove this filter" }, text);
  getElement("active").replaceChildren(...active.map(createChip));
  const search = getElement("search");
  if (search.value.trim() !== (state.search ?? "")) search.value = state.search ?? "";
}

function renderPage() {
  const main = getElement("main");
  const previous = state;
  const focused = document.activeElement;
  positions.set(renderedUrl, { scroll: scrollY, link: focused.getAttribute("href") });
  const keepsFocus = focused.matches("input, select");
  const isTab = Boolean(focused.closest(".tabs"));
  const isFirstRender = renderedUrl === undefined;

  state = readState();
  renderedUrl = createUrl({});
  const isSelected = selectReviews(state);
  const reviewCount = sum(isSelected);
  const indices = selectFindings({}, isSelected);
  renderHeader(isSelected, reviewCount, indices);
  const width = main.clientWidth - CARD_PADDING;
  const sections = isDetailView() ? createDetail(isSelected, reviewCount, width) : createOverview(indices, reviewCount, width);
  main.replaceChildren(...sections.filter(Boolean));
  main.setAttribute("aria-busy", false);

  if (keepsFocus || isFirstRender) return;
  const position = positions.get(renderedUrl);
  if (isTab && previous.topic === state.topic && previous.label !== state.label) {
    main.querySelector('.tabs [aria-current="true"]')?.focus({ preventScroll: true });
  } else if (isDetailView()) {
    getElement("selection").focus({ preventScroll: true });
    scrollTo(0, 0);
    main.scrollIntoView({ block: innerWidth < 700 ? "start" : "nearest" });
  } else {
    [...main.querySelectorAll("a")].find((link) => link.getAttribute("href") === position?.link)?.focus();
    scrollTo(0, position?.scroll ?? 0);
  }
}

function applySearch() {
  const search = getElement("search").value.trim();
  if (search === (state.search ?? "")) return;
  const url = createUrl({ ...NO_SELECTION, search });
  // Typing on adds no entries to the history.
  if (state.search) location.replace(url);
  else location.hash = url;
}

let searchTimer;
getElement("search").oninput = () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(applySearch, SEARCH_DELAY_MS);
};
getElement("export").onclick = exportView;
getElement("print").onclick = () => print();
getElement("filters").replaceChildren(...data.filters.map(createFilterControl));
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && isDetailView()) location.hash = createUrl(listBreadcrumbs().at(-2)[1]);
  if (event.key === "/" && event.target !== getElement("search")) {
    event.preventDefault();
    getElement("search").select();
  }
};
history.scrollRestoration = "manual";
addEventListener("hashchange", renderPage);
renderPage();
