// Counting. Every figure is computed from the findings that its link lists.

const FEW_MENTIONS = 20;

class Counts {
  reviewCount = 0;
  // Both are indexed like `data.labels`.
  #mentions = [0, 0, 0, 0];
  #reviews = [0, 0, 0, 0];
  #lastReview = -1;
  #labelsOfLastReview = 0;

  add(review, label) {
    if (review !== this.#lastReview) {
      this.#lastReview = review;
      this.#labelsOfLastReview = 0;
      this.reviewCount++;
    }
    if (!(this.#labelsOfLastReview & (1 << label))) this.#reviews[label]++;
    this.#labelsOfLastReview |= 1 << label;
    this.#mentions[label]++;
  }

  getReviews(label) {
    return label ? this.#reviews[data.labels.indexOf(label)] : this.reviewCount;
  }

  // The net sentiment with Bonett and Price's 95% interval, or null without any opinion.
  computeNet() {
    const [positive, negative, neutral] = ["positive", "negative", "neutral"].map(
      (label) => this.#mentions[data.labels.indexOf(label)],
    );
    const total = positive + negative + neutral;
    const [up, down] = [(positive + 1) / (total + 2), (negative + 1) / (total + 2)];
    const margin = 1.96 * Math.sqrt((up + down - (up - down) ** 2) / (total + 2));
    const [low, high] = [Math.max(-1, up - down - margin), Math.min(1, up - down + margin)];
    return total ? { value: (positive - negative) / total, low, high, isUncertain: total < FEW_MENTIONS } : null;
  }
}

const NO_COUNTS = new Counts();

// Returns a map from key to Counts for the findings `indices`, with the most reviews first.
function countBy(indices, getKey) {
  const counts = new Map();
  for (const index of indices) {
    const key = getKey(index);
    let entry = counts.get(key);
    if (!entry) counts.set(key, (entry = new Counts()));
    entry.add(findings.review[index], findings.label[index]);
  }
  return new Map([...counts].sort(([a, first], [b, second]) => second.reviewCount - first.reviewCount || a - b));
}

const countByColumn = (indices, name) => countBy(indices, (index) => findings[name][index]);
const countByFilter = (indices, key) => countBy(indices, (index) => columns[key][findings.review[index]]);
const countAll = (indices) => countBy(indices, () => 0).get(0) ?? NO_COUNTS;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const findMaximum = (values) => values.reduce((maximum, value) => Math.max(maximum, value), 0);

// Returns the number of selected reviews for each value of the filter `key`.
function countReviewsByFilter(isSelected, key) {
  const sizes = filtersByKey[key].values.map(() => 0);
  isSelected.forEach((flag, review) => (sizes[columns[key][review]] += flag));
  return sizes;
}

// Returns the named wordings of the findings `indices`: the most reviews first, general ones last.
function listWordings(indices) {
  return Array.from(countByColumn(indices, "wording"), ([wording, counts]) => ({
    wording: data.wordingNames[wording],
    topic: topicNames[columns.wordingTopics[wording]],
    label: data.labels[columns.wordingLabels[wording]],
    count: counts.reviewCount,
  }))
    .filter(({ wording }) => wording)
    .sort((a, b) => (a.wording === data.generalWording) - (b.wording === data.generalWording));
}

// Returns each topic's counts and costs, with the most reviews first, and "overall" and "other" last.
function listTopics(indices, reviewCount) {
  const topics = Array.from(countByColumn(indices, "topic"), ([index, counts]) => {
    const { topic, cost = null, cost_low: low, cost_high: high } = data.topics[index];
    const totalCost = cost === null ? null : (cost * counts.getReviews("negative")) / reviewCount;
    return { topic, counts, cost, low, high, totalCost };
  });
  return topics.sort((a, b) => isSpecificTopic(b.topic) - isSpecificTopic(a.topic));
}
