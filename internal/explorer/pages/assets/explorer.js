// Every page works without this script. It adds the reader's time zone, values on hover, and pages that update.

const DAY = 86_400_000;
const POLL_INTERVAL = 2000;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [root]
 * @returns {T[]}
 */
function all(selector, type, root = document) {
  return [...root.querySelectorAll(selector)].flatMap((element) => (element instanceof type ? [element] : []));
}

// Times

/** @type {Intl.DateTimeFormatOptions} */
const date = { month: "short", day: "numeric" };
/** @type {Intl.DateTimeFormatOptions} */
const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
/** @type {Record<string, Intl.DateTimeFormatOptions>} */
const formats = {
  date,
  clock,
  month: { month: "short", year: "numeric" },
  minute: { ...date, ...clock },
  second: { ...date, ...clock, second: "2-digit" },
  precise: { ...date, ...clock, second: "2-digit", fractionalSecondDigits: 3 },
  whole: { ...date, ...clock, second: "2-digit", year: "numeric", timeZoneName: "short" },
};
/** @type {Map<string, Intl.DateTimeFormat>} */
const formatters = new Map();

/**
 * Writes a time in the reader's zone. A date has its year unless that is this one.
 * @param {string} name
 * @param {number} time
 */
function format(name, time) {
  const withYear = Boolean(formats[name]?.day) && new Date(time).getFullYear() !== new Date().getFullYear();
  const key = `${name} ${withYear}`;
  const formatter = formatters.get(key) ?? new Intl.DateTimeFormat("en", { ...formats[name], ...(withYear && { year: "numeric" }) });
  formatters.set(key, formatter);
  return formatter.format(time);
}

/** @param {number} time */
function ago(time) {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < -1 || minutes >= 14 * 24 * 60) return format("date", time);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 60 / 24)} days ago`;
}

/** @param {ParentNode} root */
function localizeTimes(root) {
  for (const element of all("time[data-format]", HTMLTimeElement, root)) {
    const time = Date.parse(element.dateTime);
    if (Number.isNaN(time)) continue;
    const name = element.dataset.format ?? "";
    element.textContent = name === "ago" ? ago(time) : format(name, time);
    element.title = format("whole", time);
  }
}

/** @param {number} time */
const zoneOffset = (time) => new Date(time).getTimezoneOffset() * 60_000;

/** @param {Date} time */
const parameterOf = (time) => time.toISOString().replace(".000", "");

localizeTimes(document);
for (const zone of all("[data-zone]", HTMLElement)) zone.textContent = Intl.DateTimeFormat().resolvedOptions().timeZone;

// The server speaks UTC, and these fields have no zone.
for (const form of all("[data-range]", HTMLFormElement)) {
  const ends = all(".moment", HTMLElement, form).flatMap((moment) => {
    const [day, time] = all("input", HTMLInputElement, moment);
    if (!day || !time) return [];
    if (day.defaultValue) {
      const instant = Date.parse(`${day.defaultValue}T${time.defaultValue}Z`);
      const local = new Date(instant - zoneOffset(instant)).toISOString();
      [day.value, time.value] = [local.slice(0, 10), local.slice(11, 16)];
    }
    // A date without a time stands for the whole day.
    const read = () => new Date(`${day.value}T${time.value || (day.name === "to" ? "24:00" : "00:00")}`);
    return [{ day, time, read }];
  });
  form.addEventListener("submit", (event) => {
    const [from, to] = ends;
    if (!from?.day.value || !to?.day.value || from.read() < to.read()) return;
    event.preventDefault();
    for (const note of all(".field-note", HTMLElement, form)) note.textContent = "To must be later than From.";
    to.day.focus();
  });
  form.addEventListener("formdata", ({ formData }) => {
    for (const { day, time, read } of ends) {
      if (day.value) formData.set(day.name, parameterOf(read()));
      formData.delete(time.name);
    }
  });
}

for (const link of all("[data-yesterday]", HTMLAnchorElement)) {
  const [address, now] = [new URL(link.href), new Date()];
  address.searchParams.set("from", parameterOf(new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1)));
  address.searchParams.set("to", parameterOf(new Date(now.getFullYear(), now.getMonth(), now.getDate())));
  link.href = address.href;
}

// Charts

// The server put the ticks at round times in UTC.
for (const plot of all("svg[data-tick-step]", SVGElement)) {
  const [from, to, step] = [Number(plot.dataset.from), Number(plot.dataset.to), Number(plot.dataset.tickStep)];
  for (const tick of all(".tick", SVGElement, plot)) {
    const inUTC = Number(tick.dataset.at);
    const time = inUTC + (zoneOffset(inUTC + zoneOffset(inUTC)) % step);
    const midnight = (time - zoneOffset(time)) % DAY === 0;
    tick.textContent = format(step >= 90 * DAY ? "month" : midnight || step >= DAY ? "date" : "clock", time).replace(/, \d+$/, "");
    tick.setAttribute("x", `${(100 * (time - from)) / (to - from)}%`);
    tick.setAttribute("display", time < from || time > to ? "none" : "inline");
  }
}

const tooltip = Object.assign(document.createElement("div"), { className: "tooltip", hidden: true, ariaHidden: "true" });
document.body.append(tooltip);

/**
 * @param {string} tag
 * @param {...(string | Node)} children
 */
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/**
 * @param {Element} target
 * @param {string} heading
 * @param {string[]} values Each is "name: value".
 */
function showTooltip(target, heading, values) {
  tooltip.replaceChildren(make("b", heading), ...values.map((line) => {
    const colon = line.indexOf(": ");
    return make("p", line.slice(0, colon), make("b", line.slice(colon + 1)));
  }));
  tooltip.hidden = false;
  const box = target.getBoundingClientRect();
  const fitsRight = box.right + 10 + tooltip.offsetWidth < document.documentElement.clientWidth;
  tooltip.style.left = `${scrollX + Math.max(4, fitsRight ? box.right + 10 : box.left - 10 - tooltip.offsetWidth)}px`;
  tooltip.style.top = `${scrollY + box.top}px`;
}

const hideTooltip = () => { tooltip.hidden = true; };

// A chart is one stop for the Tab key, and the arrow keys move within it.
for (const chart of all("[data-targets]", HTMLElement)) {
  const targets = all(".target", SVGElement, chart).sort((a, b) => Number(a.dataset.order ?? 0) - Number(b.dataset.order ?? 0));
  targets.forEach((target, i) => {
    const title = target.querySelector("title");
    const [first = "", ...values] = (title?.textContent ?? "").split("\n");
    const [from, to] = [Number(target.dataset.from), Number(target.dataset.to)];
    const heading = to ? `${format("minute", from)} – ${format(to - from < DAY ? "clock" : "minute", to)}` : first;
    title?.remove();
    target.setAttribute("aria-label", [heading, ...values].join(". "));
    target.setAttribute("tabindex", i === 0 ? "0" : "-1");
    for (const type of ["pointerenter", "focus"]) target.addEventListener(type, () => showTooltip(target, heading, values));
    for (const type of ["pointerleave", "blur"]) target.addEventListener(type, hideTooltip);
    target.addEventListener("keydown", (event) => {
      const next = targets[{ ArrowLeft: i - 1, ArrowRight: i + 1, Home: 0, End: targets.length - 1 }[event.key] ?? -1];
      if (!next) return;
      event.preventDefault();
      for (const other of targets) other.setAttribute("tabindex", other === next ? "0" : "-1");
      next.focus();
    });
  });
}

// Menus, keys and buttons

/** @param {EventTarget | null} inside The menu around it stays open. */
function closeMenus(inside) {
  for (const menu of all(".menu[open]", HTMLDetailsElement)) menu.open = inside instanceof Node && menu.contains(inside);
}

for (const type of ["click", "focusin"]) document.addEventListener(type, (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  const [search] = all("input[type=search]", HTMLInputElement);
  if (event.key === "Escape") {
    all(".menu[open] > summary", HTMLElement)[0]?.focus();
    closeMenus(null);
    hideTooltip();
  } else if (event.key === "/" && search && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    search.select();
  }
});

// Browsers offer the clipboard only to pages from HTTPS or localhost.
for (const button of isSecureContext ? all("[data-copy]", HTMLButtonElement) : []) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    button.textContent = await navigator.clipboard.writeText(button.dataset.copy ?? "").then(() => "Copied", () => "Not allowed");
    setTimeout(() => { button.textContent = "Copy"; }, 1500);
  });
}

for (const button of all("[data-unfold]", HTMLButtonElement)) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const open = button.ariaPressed !== "true";
    button.ariaPressed = String(open);
    for (const details of all(button.dataset.unfold ?? "", HTMLDetailsElement)) details.open = open;
  });
}

const openTarget = () => document.getElementById(location.hash.slice(1))?.querySelector(":scope > .step")?.setAttribute("open", "");
addEventListener("hashchange", openTarget);
openTarget();

// What a page says of an action must not come back with a reload or a bookmark.
for (const notice of all("[data-once]", HTMLElement)) {
  const address = new URL(document.URL);
  address.searchParams.delete(notice.dataset.once ?? "");
  history.replaceState(null, "", address);
}

// At phone width the main menu scrolls sideways.
const [current] = all(".side nav [aria-current]", HTMLElement);
current?.parentElement?.scrollTo({ left: current.offsetLeft - innerWidth / 3 });

// Pages that update

/**
 * Fetches this page again and again, while it is in view.
 * @param {HeadersInit} headers
 * @param {(page: Document | null) => void} use It gets null if the collector did not answer.
 */
async function poll(headers, use) {
  // fetch refuses an address that has a user name in it.
  const address = location.origin + location.pathname + location.search;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL));
    if (document.hidden) continue;
    const html = await fetch(address, { headers }).then((reply) => (reply.ok ? reply.text() : null)).catch(() => null);
    use(html === null ? null : new DOMParser().parseFromString(html, "text/html"));
  }
}

const [waiting] = all("[data-waiting]", HTMLElement);
if (waiting) {
  const [status] = all("[data-waiting-status]", HTMLElement);
  const [usualText, usualClasses] = [status?.textContent ?? "", status?.className ?? ""];
  poll({}, (page) => {
    const text = page ? usualText : "No answer from the collector. Is it still running?";
    // A screen reader would read out each assignment.
    if (status && status.textContent !== text) {
      status.textContent = text;
      status.className = page ? usualClasses : usualClasses.replace("report pulse", "error");
    }
    if (page && page.querySelector("[data-waiting]")?.className !== waiting.className) location.reload();
  });
}

/**
 * Adds and removes rows one by one, which keeps the focus and the selection in those that stay.
 * @param {Element} body
 * @param {HTMLTableRowElement[]} rows
 */
function mergeRows(body, rows) {
  const shown = new Map(all("tr", HTMLTableRowElement, body).map((row) => [row.dataset.id, row]));
  /** @type {Element | null} */
  let next = null;
  for (const row of rows.reverse()) {
    row.classList.add("fresh");
    next = shown.get(row.dataset.id) ?? body.insertBefore(row, next);
    shown.delete(row.dataset.id);
  }
  for (const row of shown.values()) row.remove();
}

const [tail] = all("[data-tail]", HTMLElement);
if (tail) {
  const since = tail.dataset.tail ?? "";
  // The list has only the latest calls by their start. The count of all events since a moment shows what it passed over.
  let accounted = Number(tail.querySelector("[data-count]")?.getAttribute("data-count"));
  let seen = new Set(all("tr[data-id]", HTMLTableRowElement, tail).map((row) => row.dataset.id));
  poll({ "Explorer-Tail": since }, (page) => {
    for (const status of all("[data-tail-status]", HTMLElement)) status.textContent = page ? "" : "No answer from the collector. Trying again…";
    if (!page) return;
    localizeTimes(page);
    const [body, rows] = [tail.querySelector("tbody"), all("tbody tr", HTMLTableRowElement, page)];
    for (const row of rows) {
      if (!seen.has(row.dataset.id) && Date.parse(row.querySelector("time")?.dateTime ?? "") >= Date.parse(since)) accounted++;
    }
    seen = new Set(rows.map((row) => row.dataset.id));
    const skipped = Number(page.querySelector("[data-count]")?.getAttribute("data-count")) - accounted;
    for (const gap of all("[data-tail-gap]", HTMLElement)) {
      gap.hidden = !(skipped > 0);
      const [count] = all("b", HTMLElement, gap);
      const text = `${skipped.toLocaleString("en")} ${skipped === 1 ? "event was" : "events were"} not shown.`;
      if (count && count.textContent !== text) count.textContent = text;
    }
    if (body && rows.length) mergeRows(body, rows);
    else if (body || rows.length) tail.replaceChildren(...page.body.children);
  });
}
