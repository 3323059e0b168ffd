"""Tables in, targets out; summaries and the HTML report."""
