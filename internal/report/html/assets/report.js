"use strict";

const root = document.documentElement;
const byId = (id) => document.getElementById(id);
root.classList.add("js");

byId("theme").addEventListener("click", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

// term returns the test for one term of a search, which is given the text of a row and the row.
function term(typed) {
  const literal = typed.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  // A closing decimal number matches whole: "LID 1" does not find LID 14.
  let pattern = /[\s.#-]\d+$/.test(typed) ? literal + "(?!\\d)" : literal;
  const [, label = "", digits] = /^(qpn?|lid|tid)?[\s:=]*(0x[\da-f]+|[\da-f]+)$/.exec(typed.toLowerCase()) ?? [];
  if (digits && (label || digits.startsWith("0x"))) {
    // Logs pad their numbers, and some leave out the 0x.
    const number = BigInt(/^\d+$/.test(digits) && (label === "lid" || digits[0] !== "0") ? digits : "0x" + digits.replace("0x", ""));
    const hex = number.toString(16);
    if (label.startsWith("qp")) return (_, row) => Boolean(row.dataset.qpns?.split(" ").includes(String(number)));
    if (label === "lid") pattern = `LID\\s+${number}(?!\\d)`;
    else if (label === "tid") pattern = `TID 0x(0*${hex}|[\\da-f]{8}${hex.padStart(8, "0")})\\b`;
    else pattern = `\\b0x0*${hex}\\b` + (digits.length > "0x000000".length ? "|" + literal : "");
  }
  const expression = new RegExp(pattern, "i");
  return (words) => expression.test(words);
}

// A comma between digits is part of a directed route.
const searchTerms = () => byId("search").value.split(/(?<!\d),|,(?!\d)/).map((typed) => typed.trim()).filter(Boolean).map(term);

function linkTo(id, words) {
  return Object.assign(document.createElement("a"), { href: "#" + id, textContent: words });
}

// PortFinder lists the ports that a search matches, and marks them in the picture.
class PortFinder {
  static most = 8;

  constructor() {
    const headings = [...document.querySelectorAll("#ports th")].map((heading) => heading.textContent);
    const nodes = new Map([...document.querySelectorAll("#topology a")].map((node) => [node.getAttribute("href").slice(1), node]));
    this.ports = [...document.querySelectorAll("#ports tbody tr")].map((row) => {
      const cells = new Map([...row.cells].map((cell, i) => [headings[i], cell.textContent.trim()]).filter(([, value]) => value));
      const name = cells.get("NAME") ?? cells.get("PORT GUID");
      const facts = [...cells].filter(([, value]) => value !== name).map(([heading, value]) => PortFinder.words(heading, value));
      const node = nodes.get(row.id);
      if (node) node.id = "drawn-" + row.id;
      // A switch is not found through each host that is cabled to it.
      return { row, node, name, facts, words: [name, ...facts.filter((fact) => !fact.startsWith("cabled to"))].join("\n") };
    });
  }

  static words(heading, value) {
    const lead = { TYPE: "", "PORT GUID": "GUID", "IP ADDRESSES": "", LID: "LID", EARLIER: "earlier LID" }[heading] ?? heading.toLowerCase();
    return `${lead} ${value}`.trim();
  }

  // show returns how many ports match.
  show(terms) {
    const found = new Set(terms.length ? this.ports.filter((port) => terms.every((matches) => matches(port.words, port.row))) : []);
    for (const port of this.ports) port.node?.classList.toggle("found", found.has(port));
    const items = [...found].slice(0, PortFinder.most).map((port) => {
      const item = document.createElement("li");
      item.append(linkTo(port.row.id, port.name), `: ${port.facts.join(", ")}. `);
      if (port.node) item.append(linkTo(port.node.id, "Show it in the picture"));
      return item;
    });
    if (found.size > items.length) {
      items.push(Object.assign(document.createElement("li"), { textContent: `And ${found.size - items.length} more.` }));
    }
    byId("found").replaceChildren(...items);
    byId("found").hidden = !items.length;
    return found.size;
  }
}

// FlowTable narrows and sorts the rows that the page came with. It never makes markup of text.
class FlowTable {
  static firstRows = 15;

  constructor() {
    this.rows = [...byId("rows").children];
    this.words = new Map();
    this.ports = new PortFinder();
    this.limit = FlowTable.firstRows;
    for (const id of ["search", "kind", "marked"]) {
      byId(id).addEventListener("input", () => this.show());
    }
    byId("more").addEventListener("click", () => this.showAll());
    [...byId("columns").children].forEach((button, column) => {
      button.addEventListener("click", () => this.sort(button, column));
    });
    document.addEventListener("keydown", (event) => this.press(event));
    this.show();
  }

  // wordsOf returns all the text of a row, that of its ladder and fields too.
  wordsOf(row) {
    if (!this.words.has(row)) {
      const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
      const parts = [];
      while (walker.nextNode()) parts.push(walker.currentNode.data);
      this.words.set(row, parts.join("\n"));
    }
    return this.words.get(row);
  }

  matching() {
    const terms = searchTerms();
    const kind = byId("kind").value;
    const marked = byId("marked").checked;
    return this.rows.filter((row) => (!kind || row.dataset.kind === kind) && (!marked || "marked" in row.dataset) &&
      terms.every((matches) => matches(this.wordsOf(row), row)));
  }

  show() {
    const matching = this.matching();
    const shown = new Set(matching.filter((row, i) => i < this.limit || row.open));
    for (const row of this.rows) row.hidden = !shown.has(row);
    const ports = this.ports.show(searchTerms());
    byId("count").textContent = (ports ? `${ports} ${ports === 1 ? "port" : "ports"} found; flows: ` : "") + `${shown.size} of ${this.rows.length} shown` +
      (matching.length < this.rows.length ? `, ${matching.length} matching` : "");
    byId("more").hidden = shown.size === matching.length;
    byId("more").textContent = `Show all ${matching.length}`;
  }

  showAll() {
    const next = this.matching().find((row) => row.hidden);
    this.limit = Infinity;
    this.show();
    next.firstElementChild.focus();
  }

  // reveal brings an open row into view, whatever was searched for.
  reveal(row) {
    if (!this.matching().includes(row)) {
      byId("search").value = byId("kind").value = "";
      byId("marked").checked = false;
    }
    this.show();
  }

  // state is what Back brings back.
  get state() {
    const open = this.rows.filter((row) => row.open).map((row) => row.lastElementChild.id);
    return { search: byId("search").value, kind: byId("kind").value, marked: byId("marked").checked, limit: this.limit, open };
  }

  set state({ search, kind, marked, limit, open }) {
    byId("search").value = search;
    byId("kind").value = kind;
    byId("marked").checked = marked;
    this.limit = limit;
    for (const row of this.rows) row.open = open.includes(row.lastElementChild.id);
    this.show();
  }

  sort(button, column) {
    const falling = button.dataset.order ? button.dataset.order === "rising" : "falling" in button.dataset;
    for (const other of byId("columns").children) {
      delete other.dataset.order;
      other.removeAttribute("aria-description");
    }
    button.dataset.order = falling ? "falling" : "rising";
    button.setAttribute("aria-description", falling ? "sorted descending" : "sorted ascending");

    const key = button.dataset.number;
    const cell = (row) => row.firstElementChild.children[column].textContent;
    const collator = new Intl.Collator("en", { numeric: true });
    const compare = key ? (a, b) => a.dataset[key] - b.dataset[key] : (a, b) => collator.compare(cell(a), cell(b));
    this.rows.sort((a, b) => (falling ? compare(b, a) : compare(a, b)) || a.dataset.frame - b.dataset.frame);
    byId("rows").append(...this.rows);
    this.show();
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const search = byId("search");
    const row = event.target.matches(".flow > summary") ? event.target.parentElement : null;
    const heads = () => this.rows.filter((r) => !r.hidden).map((r) => r.firstElementChild);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "/" && event.target !== search) {
      search.focus();
      search.select();
    } else if (event.target === search && (event.key === "ArrowDown" || event.key === "Enter")) {
      heads()[0]?.focus();
    } else if (row && step) {
      const all = heads();
      (all[all.indexOf(event.target) + step] ?? (step < 0 ? search : event.target)).focus();
    } else if (row && (event.key === "ArrowRight" || event.key === "ArrowLeft")) {
      row.open = event.key === "ArrowRight";
    } else {
      return;
    }
    event.preventDefault();
  }
}

const table = byId("rows") && new FlowTable();

// follow opens whatever hides the target of a link, and moves the focus there.
function follow(hash) {
  const target = hash && byId(hash.slice(1));
  if (!target) return;
  const folded = target.closest("details");
  if (folded) folded.open = true;
  if (folded?.matches(".flow")) {
    table.reveal(folded);
    folded.firstElementChild.focus({ preventScroll: true });
  }
  target.scrollIntoView();
}

// Each entry of the history keeps its place and its search.
function remember() {
  history.replaceState({ top: scrollY, table: table?.state }, "");
}

// arrive goes to where the reader was, or else to the target of the address.
function arrive(state) {
  if (!state) return follow(location.hash);
  if (table) table.state = state.table;
  scrollTo(0, state.top);
}

// The browser first scrolls by itself, to a place that may be folded or gone.
addEventListener("popstate", ({ state }) => setTimeout(arrive, 0, state));
document.addEventListener("click", (event) => {
  const hash = event.target.closest("a")?.getAttribute("href");
  if (!hash) return;
  remember();
  // A link to where the page already is changes no hash, and so would leave no way back.
  if (hash === location.hash) {
    event.preventDefault();
    history.pushState(null, "");
    follow(hash);
  }
});
addEventListener("load", () => follow(location.hash));

// What is wider than its place says so, and can be scrolled with the keyboard.
const widths = new ResizeObserver((entries) => {
  const measured = entries.map(({ target }) => [target, target.scrollWidth > target.clientWidth]);
  requestAnimationFrame(() => {
    for (const [box, cut] of measured) {
      box.classList.toggle("cut", cut);
      if (cut) box.tabIndex = 0;
      else box.removeAttribute("tabindex");
    }
  });
});
for (const box of document.querySelectorAll(".scroll")) widths.observe(box);

// Paper cannot be unfolded, so it gets the frames and the rule of each finding.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll(".finding:not(.note) details:not([open])")];
  for (const details of unfolded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of unfolded) details.open = false;
});
