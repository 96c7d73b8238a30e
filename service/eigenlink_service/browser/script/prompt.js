// <eigenlink-prompt>: the thesis's question, about the last link that the visitor left by.

const ANSWERS = "Outstanding,Very good,Better than average,Average,Below average,Poor,Very poor";

class Prompt extends Part {
  draw() {
    const { name, value: { item, title } = {} } = ownNotes("followed").pop() ?? {};
    this.setAttribute("aria-live", "polite");
    this.replaceChildren();
    this.asking = undefined;
    if (!(item && mayRecord()) || item === page.item || ratingOf(item) !== undefined) return;
    this.asking = name;

    const close = () => {
      remove(name);
      this.asking = undefined;
      // The focus was on a button that goes. From here, Tab carries on down the page.
      const rest = make("p", { tabindex: -1 });
      this.replaceChildren(rest);
      rest.focus({ preventScroll: true });
      redrawAnswered();
      return rest;
    };
    const answer = (rating) => {
      const rest = close();
      // Every tab that asks this question uses one event id, so only the first answer counts.
      rate(item, rating, () => rest.append(this.option("thanks", "Thank you")), name);
    };
    const button = (text, onclick) => make("button", { type: "button", onclick }, text);
    const words = commaList(this.option("answers", ANSWERS));
    const answers = ratings(words.length)
      .reverse()
      .map((rating, index) => button(words[index], () => answer(rating)));
    const [before, after = ""] = this.option("question", "What did you think of {}?").split("{}");
    const legend = make("legend", {}, before, cite(title), after);
    const skip = button(this.option("skip", "Skip"), close);
    const onkeydown = ({ key }) => {
      if (key === "Escape") close();
    };
    this.append(make("fieldset", { onkeydown }, legend, ...answers, skip));
  }
}

// Takes down a question that was answered elsewhere, such as in another tab.
function redrawAnswered() {
  for (const prompt of elements(Prompt)) if (prompt.asking && !load(prompt.asking)) prompt.update();
}
