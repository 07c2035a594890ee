// Draws the frames that frames.py has worked out. It knows no rule of the game.

const MILLISECONDS_PER_FRAME = 1100;

// Strings among the children become text, never markup, so a player's name is safe.
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  made.className = classes;
  made.append(...children);
  return made;
}

function chartPath(classes, commands) {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.setAttribute("class", classes);
  path.setAttribute("d", commands.join(" "));
  return path;
}

class DrunkardGame extends HTMLElement {
  connectedCallback() {
    if (this.shadowRoot) return; // A notebook may move its outputs about.
    this.attachShadow({ mode: "open" }).innerHTML = LAYOUT;
    this.game = JSON.parse(this.dataset.game);
    this.last = this.game.frames.length - 1;
    this.timer = null;
    this.drawHeadings();
    this.drawChart();
    this.listen();
    this.show(this.game.start);
  }

  disconnectedCallback() {
    this.pause();
  }

  // For a review: go to the frame that tells the pick with this number.
  showPick(number) {
    this.part("viewer").value = this.game.viewer;
    this.goTo(this.game.frames.findIndex((frame) => frame.picks_made > number));
    this.shadowRoot.querySelector("main").focus({ preventScroll: true });
  }

  part(id) {
    return this.shadowRoot.getElementById(id);
  }

  // Moving through the game

  listen() {
    this.part("back").onclick = () => this.goTo(this.index - 1);
    this.part("forward").onclick = () => this.goTo(this.index + 1);
    this.part("previous-tie").onclick = () => this.goTo(this.previousTie());
    this.part("next-tie").onclick = () => this.goTo(this.nextTie());
    this.part("play").onclick = () => (this.timer ? this.pause() : this.play());
    this.part("slider").oninput = (event) => this.goTo(event.target.valueAsNumber);
    this.part("viewer").onchange = () => this.drawDecks();
    this.part("truth").onchange = () => this.drawDecks();
    const listener = "allKeys" in this.dataset ? document : this;
    listener.addEventListener("keydown", (event) => this.press(event));
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const targets = {
      ArrowLeft: event.shiftKey ? this.previousTie() : this.index - 1,
      ArrowRight: event.shiftKey ? this.nextTie() : this.index + 1,
      Home: 0,
      End: this.last,
    };
    if (event.key in targets) {
      event.preventDefault();
      event.stopPropagation();
      this.goTo(targets[event.key]);
    }
  }

  previousTie() {
    return this.game.frames.findLastIndex((frame, index) => frame.is_tie && index < this.index);
  }

  nextTie() {
    return this.game.frames.findIndex((frame, index) => frame.is_tie && index > this.index);
  }

  // Where there is no such frame, it stays.
  goTo(index) {
    this.pause();
    if (index >= 0 && index <= this.last) this.show(index);
  }

  play() {
    const step = () => {
      this.show((this.index + 1) % (this.last + 1));
      if (this.index === this.last) this.pause();
    };
    this.timer = setInterval(step, MILLISECONDS_PER_FRAME);
    this.part("play").textContent = "Pause";
    step();
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.part("play").textContent = "Play";
  }

  // What is drawn once

  drawHeadings() {
    this.game.names.forEach((name, seat) => {
      this.part("players").append(this.nameTag(seat));
      this.part("viewer").append(new Option(name, seat));
    });
    this.part("viewer").value = this.game.viewer;
    this.part("goal").textContent = this.game.goal;
    this.part("rules").append(...this.game.rules.map((rule) => element("li", "", rule)));
  }

  drawChart() {
    const frames = this.game.frames;
    const tallest = Math.max(1, ...frames.flatMap((frame) => frame.decks.map((deck) => deck.length)));
    const lines = this.game.names.map((_, seat) => {
      const points = frames.map((frame, index) => {
        const height = (96 * frame.decks[seat].length) / tallest;
        return `${this.percentAt(index)},${100 - height}`;
      });
      return chartPath(`seat-${seat}`, ["M", ...points]);
    });
    const marks = frames.map((frame, index) => (frame.is_tie ? `M ${this.percentAt(index)},103 v 8` : ""));
    this.shadowRoot.querySelector("#chart svg").append(...lines, chartPath("ties", marks));
    this.part("chart").dataset.top = `${tallest} cards`;
    this.part("slider").max = this.last;
  }

  percentAt(index) {
    return (100 * index) / Math.max(this.last, 1);
  }

  // What is drawn for each frame

  show(index) {
    this.index = index;
    this.frame = this.game.frames[index];
    this.drawControls();
    this.drawTable();
    this.drawStory();
    this.drawDecks();
  }

  drawControls() {
    const place = `Trick ${this.frame.trick} of ${this.game.frames[this.last].trick}`;
    this.part("place").textContent = place;
    this.part("slider").value = this.index;
    this.part("slider").setAttribute("aria-valuetext", place);
    this.part("cursor").style.left = `${this.percentAt(this.index)}%`;
    // A button that is really disabled would drop the focus, and with it the arrow keys.
    this.part("back").setAttribute("aria-disabled", this.index === 0);
    this.part("forward").setAttribute("aria-disabled", this.index === this.last);
    this.part("previous-tie").setAttribute("aria-disabled", this.previousTie() < 0);
    this.part("next-tie").setAttribute("aria-disabled", this.nextTie() < 0);
  }

  drawTable() {
    const rows = this.frame.laid.map((cards, seat) => {
      const status = element("div", "status", this.frame.statuses[seat]);
      const label = element("div", "", this.nameTag(seat), status);
      const laid = element("div", "laid", ...cards.map((card) => this.card(card, "card")));
      return element("div", seat === this.frame.winner ? "seat winner" : "seat", label, laid);
    });
    this.part("seats").replaceChildren(...rows);
  }

  drawStory() {
    const lines = this.frame.lines.map(([seat, text]) =>
      element("p", seat === null ? "" : `pick seat-${seat}`, text),
    );
    this.part("story").replaceChildren(...lines, element("p", "ending", this.frame.ending));
  }

  drawDecks() {
    const viewer = Number(this.part("viewer").value);
    const showsTruth = this.part("truth").checked;
    const rows = this.frame.decks.map((deck, seat) =>
      showsTruth
        ? deck.map((card) => this.card(card, "small"))
        : this.rememberedDeck(this.frame.remembered[viewer][seat]),
    );
    const seats = [...rows.keys()].filter((seat) => rows[seat].length > 0);
    const column = (classes, content) =>
      element("div", classes, ...seats.map((seat) => element("div", `slot seat-${seat}`, content(seat))));
    const columns = [column("labels", (seat) => this.nameTag(seat))];
    const longest = Math.max(...rows.map((row) => row.length));
    for (let depth = 0; depth < longest; depth++) {
      const classes = this.frame.just_won.includes(depth) ? "column just-won" : "column";
      columns.push(column(classes, (seat) => rows[seat][depth] ?? ""));
    }
    this.part("decks").replaceChildren(...columns);
    this.part("viewer").disabled = showsTruth;
    this.part("meets").textContent = viewer === this.frame.winner && !showsTruth ? this.frame.meets : "";
  }

  rememberedDeck(numbers) {
    const memories = numbers.map((number) => this.game.memories[number]);
    return memories.map((memory, depth) => {
      const card = element("i", "small", ...memory.labels.map((label) => element("b", "", label)));
      card.title = memory.hint;
      if (memory.labels.length === 0) {
        card.classList.add("back");
      } else if (!memory.is_known) {
        card.classList.add("mixed");
        card.classList.toggle("joins-next", memory.mixed_with_next);
        card.classList.toggle("joins-last", depth > 0 && memories[depth - 1].mixed_with_next);
      }
      return card;
    });
  }

  card(number, size) {
    if (number === null) return element("div", `${size} back`);
    const name = this.game.cards[number];
    const suit = name.slice(-1);
    const classes = "♥♦".includes(suit) ? `${size} red` : size;
    // The last character asks phones for a plain suit, not an emoji.
    return element("div", classes, element("b", "", name.slice(0, -1)), element("b", "", `${suit}\ufe0e`));
  }

  nameTag(seat) {
    const tag = element("div", `name seat-${seat}`, this.game.names[seat]);
    tag.title = this.game.names[seat];
    return tag;
  }
}

customElements.define("drunkard-game", DrunkardGame);
