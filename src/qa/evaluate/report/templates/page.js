// Users' text only ever becomes a text node.
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function card(question, models, first, second) {
  const passage = element("p");
  passage.className = "passage";
  for (const [text, owners] of question.pieces) {
    const piece = element(owners.includes(-1) ? "mark" : "span", text);
    piece.classList.toggle("first", owners.includes(first));
    piece.classList.toggle("second", owners.includes(second));
    passage.append(piece);
  }
  const answers = models.map((name, k) =>
    element("li", element("b", `${name}: `), question.answers[k] || "(no answer)", element("small", ` F1 ${question.f1[k]}`)),
  );
  const gold = element("li", element("b", "gold: "), question.gold.join(" | ") || "(no answer)");
  const title = element("h4", question.question, element("small", ` ${question.set}`));
  return element("article", title, passage, element("ul", gold, ...answers));
}

for (const browser of document.querySelectorAll(".browser")) {
  const PAGE = 20;
  const { models, cards } = JSON.parse(browser.querySelector("script").textContent);
  const control = (name) => browser.querySelector(`[name=${name}]`);
  const more = browser.querySelector("button");
  const list = browser.querySelector(".cards");

  // Adds the next page of cards, and returns them.
  const extend = () => {
    const [first, second] = [control("first").selectedIndex, control("second").selectedIndex];
    const matching = cards
      .filter((question) => [question.set, ""].includes(control("set").value))
      .filter((question) => !control("disagree").checked || question.same[first] !== question.same[second]);
    const added = matching.slice(list.children.length).slice(0, PAGE).map((q) => card(q, models, first, second));
    list.append(...added);
    browser.querySelector("output").textContent = `${matching.length} of ${cards.length} questions.`;
    more.hidden = matching.length <= list.children.length;
    return added;
  };
  const restart = () => {
    list.replaceChildren();
    extend();
  };
  browser.addEventListener("change", restart);
  // After Back, the controls get their old values with no change event, some time after this script has run.
  window.addEventListener("pageshow", (event) => event.persisted || setTimeout(restart));
  more.addEventListener("click", () => {
    const [next] = extend();
    next.tabIndex = -1;
    next.focus();
  });
  restart();
}
