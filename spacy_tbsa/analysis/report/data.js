// Decoding the data that page.py and compression.py write.

async function inflate(base64) {
  const bytes =
    Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const decodeText = async (base64) =>
  new TextDecoder("utf-8", { ignoreBOM: true }).decode(await inflate(base64));

async function decodeIntegers(encodedPlanes) {
  const planes = await Promise.all(encodedPlanes.map(inflate));
  const positions = new Int32Array(planes.length);
  const values = new Int32Array(planes[0].length);
  for (let index = 0; index < values.length; index++) {
    let value = 0;
    for (let plane = 0, byte = 128; byte > 127; plane++) {
      byte = planes[plane][positions[plane]++];
      value |= (byte & 127) << (7 * plane);
    }
    values[index] = value;
  }
  return values;
}

function accumulate(values) {
  for (let index = 1; index < values.length; index++) values[index] += values[index - 1];
  return values;
}

const encoded = JSON.parse(document.getElementById("data").textContent);
const data = JSON.parse(await decodeText(encoded.metadata));
const columns = {};
for (const [name, planes] of Object.entries(encoded.columns)) {
  columns[name] = await decodeIntegers(planes);
}
const vocabulary = (await decodeText(encoded.vocabulary)).split(" ");
const wordIds = await decodeIntegers(encoded.words.ids);
const sentenceEnds = accumulate(await decodeIntegers(encoded.words.counts));

const rowNumbers = accumulate(columns.rowOffsets);
// An array per attribute, with an entry per finding. Findings are in the order of their reviews.
const findings = {
  review: accumulate(columns.reviewOffsets),
  sentence: accumulate(columns.isNewSentence).map((count) => count - 1),
  target: columns.targets,
  wording: columns.wordings,
  topic: columns.wordings.map((wording) => columns.wordingTopics[wording]),
  label: columns.wordings.map((wording) => columns.wordingLabels[wording]),
};
const topicNames = data.topics.map(({ topic }) => topic);
const filtersByKey = Object.fromEntries(data.filters.map((filter) => [filter.key, filter]));
const groupFilters = data.filters.filter(({ key }) => key.startsWith("group"));

const isSpecificTopic = (name) => name !== data.overallTopic && name !== data.otherTopic;

function getSentence(sentence) {
  const ids = wordIds.subarray(sentenceEnds[sentence - 1] ?? 0, sentenceEnds[sentence]);
  return Array.from(ids, (id) => vocabulary[id]).join(" ");
}

const foldText = (text) =>
  text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").replaceAll("’", "'").toLowerCase();

let foldedVocabulary;

// Returns a flag per sentence: whether it contains `query`, in any case and with any accents.
function searchSentences(query) {
  foldedVocabulary ??= vocabulary.map(foldText);
  const phrase = foldText(query).trim().replace(/\s+/g, " ");
  const longestWord = phrase.split(" ").sort((a, b) => b.length - a.length)[0];
  const isCandidate = Uint8Array.from(foldedVocabulary, (word) => word.includes(longestWord));
  const isMatch = new Uint8Array(sentenceEnds.length);
  for (let sentence = 0, index = 0; sentence < isMatch.length; sentence++) {
    for (; index < sentenceEnds[sentence]; index++) isMatch[sentence] |= isCandidate[wordIds[index]];
    if (isMatch[sentence] && phrase !== longestWord) {
      isMatch[sentence] = foldText(getSentence(sentence)).replace(/\s+/g, " ").includes(phrase);
    }
  }
  return isMatch;
}
