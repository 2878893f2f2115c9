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
  const { models, sets, cards } = JSON.parse(browser.querySelector("script").textContent);
  const control = (name) => browser.querySelector(`[name=${name}]`);
  const more = browser.querySelector("button");
  sets.forEach((name) => control("set").add(new Option(name, name)));
  for (const side of ["first", "second"]) models.forEach((name) => control(side).add(new Option(name)));
  control("second").selectedIndex = models.length - 1;

  let limit = PAGE;
  const show = () => {
    const [first, second] = [control("first").selectedIndex, control("second").selectedIndex];
    const matching = cards
      .filter((question) => [question.set, ""].includes(control("set").value))
      .filter((question) => !control("disagree").checked || question.answers[first] !== question.answers[second]);
    browser.querySelector("output").textContent = `${matching.length} of ${cards.length} questions.`;
    browser.querySelector(".cards").replaceChildren(...matching.slice(0, limit).map((q) => card(q, models, first, second)));
    more.hidden = matching.length <= limit;
  };
  browser.addEventListener("change", () => { limit = PAGE; show(); });
  more.addEventListener("click", () => { limit += PAGE; show(); });
  show();
}
