// <eigenlink-rating>: stars for this page, and what it shares with the prompt.

// `count` ratings, evenly spread from the lowest to the highest.
function ratings(count) {
  const [low, high] = (options.scale ?? "1 5").split(" ").map(Number);
  const step = (high - low) / (count - 1);
  return Array.from({ length: count }, (_, index) => +(low + step * index).toFixed(2));
}

const ratingOf = (item) =>
  ownNotes("rated", Infinity)
    .filter(({ value }) => value.item === item)
    .pop()?.value.rating;

// By event id: what to do once the service has accepted the rating.
const thanks = {};

function rate(item, rating, thank, eventId = random()) {
  const event = { item, rating, id: eventId };
  if (!record(event)) return;
  note("rated", event, account);
  thanks[eventId] = thank;
  redraw(List);
}

function finishRating(eventId, isAccepted) {
  if (isAccepted) thanks[eventId]?.();
  else discard(notes("rated", Infinity).filter(({ value }) => value.id === eventId));
  delete thanks[eventId];
  redraw(Rating);
}

// Arrow keys choose every star that they pass. This sends the last, after a pause or on leaving.
let unsentRating;
const ARROW_PAUSE = 1500;

class Rating extends Part {
  static observedAttributes = ["item", "stars", "label"];

  attributeChangedCallback() {
    this.stars = undefined;
    this.update();
  }

  draw() {
    this.hidden = !mayRecord();
    if (!this.stars) this.build();
    if (unsentRating) return;
    const chosen = ratingOf(this.option("item", route.isSettled && page.item));
    if (chosen !== this.chosen) this.status.textContent = "";
    this.paint(chosen);
  }

  paint(chosen) {
    this.chosen = chosen;
    for (const star of this.stars) {
      star.checked = +star.value === chosen;
      star.parentNode.toggleAttribute("data-filled", star.value <= chosen);
    }
  }

  choose(rating, isByArrow) {
    const item = this.option("item");
    const thank = () => {
      if (this.chosen === rating) this.status.textContent = this.option("thanks", "Thank you");
    };
    const send = () => {
      noticeReset();
      if (unsentRating !== send) return;
      unsentRating = undefined;
      whenSettled(() => {
        rate(item ?? page.item, rating, thank);
        this.update();
      });
    };
    this.status.textContent = "";
    this.paint(rating);
    unsentRating = send;
    if (isByArrow) setTimeout(send, ARROW_PAUSE);
    else send();
  }

  build() {
    const name = random();
    let isByArrow;
    this.stars = ratings(+this.option("stars", 5)).map((value, index, { length }) =>
      make("input", {
        type: "radio",
        name,
        value,
        form: "", // they belong to no form, lest one around them send them
        "aria-label": `${index + 1}/${length}`,
        onclick: () => {
          if (unsentRating || value !== this.chosen) this.choose(value, isByArrow);
        },
      }),
    );
    const onkeydown = ({ key, ctrlKey, metaKey, altKey }) => {
      isByArrow = /^Arrow/.test(key);
      if (ctrlKey || metaKey || altKey) return;
      if (/^(Enter|Tab| )$/.test(key)) unsentRating?.();
      this.stars[key - 1]?.focus();
      this.stars[key - 1]?.click();
    };
    const onpointerdown = () => {
      isByArrow = false;
    };
    const legend = make("legend", {}, this.option("label", "Rate this page"));
    const labels = this.stars.map((star) => make("label", {}, star));
    this.status = make("span", { role: "status" });
    this.replaceChildren(
      make("fieldset", { onkeydown, onpointerdown }, legend, ...labels, this.status),
    );
  }
}
