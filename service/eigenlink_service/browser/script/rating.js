// <eigenlink-rating> and <eigenlink-prompt>: two ways to ask for a rating.

class Rating extends Part {
  static observedAttributes = ["item"];

  draw() {
    const item = this.option("item", page.item);
    const name = random();
    const chosen = ratingOf(item);
    const status = make("span", { role: "status" });
    const stars = ratings(+this.option("stars", 5)).map((rating, index, { length }) =>
      make("input", {
        type: "radio",
        name,
        ariaLabel: `${index + 1}/${length}`,
        checked: rating === chosen,
        onchange: () => {
          rate(item, rating);
          status.textContent = this.option("thanks", "Thank you");
        },
      }),
    );
    const onkeydown = ({ key, ctrlKey, metaKey, altKey }) => {
      if (ctrlKey || metaKey || altKey) return;
      stars[key - 1]?.focus();
      stars[key - 1]?.click();
    };
    const legend = make("legend", {}, this.option("label", "Rate this page"));
    // They belong to no form, lest one around them send them.
    for (const star of stars) star.setAttribute("form", "");
    const labels = stars.map((star) => make("label", {}, star));
    this.replaceChildren(make("fieldset", { onkeydown }, legend, ...labels, status));
    this.hidden = !mayRecord();
  }
}

// The thesis's question, about the last link that the visitor left by.
class Prompt extends Part {
  draw() {
    const { item, title } = notes("followed").pop()?.value ?? {};
    this.ariaLive = "polite";
    this.replaceChildren();
    if (!(item && mayRecord()) || item === page.item || ratingOf(item) !== undefined) return;
    const close = (text) => {
      discard(notes("followed"));
      // The focus was on a button that goes. From here, Tab carries on down the page.
      const rest = make("p", { tabIndex: -1 }, text);
      this.replaceChildren(rest);
      rest.focus({ preventScroll: true });
    };
    const button = (text, onclick) => make("button", { type: "button", onclick }, text);
    const words = tags(
      this.option(
        "answers",
        "Outstanding,Very good,Better than average,Average,Below average,Poor,Very poor",
      ),
    );
    const answers = ratings(words.length)
      .reverse()
      .map((rating, index) =>
        button(words[index], () => {
          rate(item, rating);
          close(this.option("thanks", "Thank you"));
        }),
      );
    const [before, after = ""] = this.option("question", "What did you think of {}?").split("{}");
    const legend = make("legend", {}, before, cite(title), after);
    const skip = button(this.option("skip", "Skip"), () => close(""));
    const onkeydown = ({ key }) => {
      if (key === "Escape") close("");
    };
    this.append(make("fieldset", { onkeydown }, legend, ...answers, skip));
  }
}
