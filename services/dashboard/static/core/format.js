// Numbers and times in words. An integer is a Number, or a BigInt if it is too large for one.

const NOTHING = "–";
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const MOMENT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});
const DATED = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const number = (value) => WHOLE.format(value);

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** In the largest unit that it is a whole number of, so that a limit stays exact. */
export function bytes(value) {
  if (value % 2 ** 20 === 0) return `${number(value / 2 ** 20)} MiB`;
  return value % 2 ** 10 === 0 ? `${number(value / 2 ** 10)} KiB` : count(value, "byte");
}

/** Rounded down, so that 100% means all. */
export function percent(share) {
  return share > 0 && share < 0.01 ? "< 1%" : `${Math.floor(share * 100 + 1e-9)}%`;
}

export function rate(perSecond) {
  if (perSecond === null) return NOTHING;
  return `${perSecond > 0 && perSecond < 10 ? perSecond.toFixed(1) : number(perSecond)}/s`;
}

export function duration(seconds) {
  if (seconds === null) return NOTHING;
  if (seconds > 0 && seconds < 0.001) return "< 1 ms";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** How long an attempt ran, or has been running. */
export function elapsed({ started_at, finished_at }) {
  const end = finished_at ? Date.parse(finished_at) : Date.now();
  return duration(started_at ? Math.max(0, end - Date.parse(started_at)) / 1000 : null);
}

export const moment = (timestamp) => MOMENT.format(new Date(timestamp));

/** With its year and its seconds, for what may be printed or compared with a log. */
export const exactMoment = (timestamp) => DATED.format(new Date(timestamp));

/** An id or a code as a phrase: `wrong_length` becomes "Wrong length". */
export function words(code) {
  return code.charAt(0).toUpperCase() + code.slice(1).replace(/[-_]/g, " ");
}

export const cell = ([r, c]) => `(${r}, ${c})`;

export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** An integer, exactly, as one would type it. Limits are often long powers of ten. */
export function typed(value) {
  const power = (_, sign, digit, zeros) =>
    `${sign}${digit > 1 ? `${digit}*` : ""}10^${zeros.length}`;
  return String(value)
    .replace(/^(-?)(\d)(0{6,})$/, power)
    .replace(/^9{10,}$/, (nines) => `10^${nines.length}-1`);
}

/** The same as one would read it, such as 2·10¹⁸. */
export const integer = (value) => raised(typed(value).replace("*", "·"));

export function raised(text) {
  const raise = (_, exponent) => exponent.replace(/\d/g, (digit) => SUPERSCRIPTS[digit]);
  return text.replace(/\^(\d+)/, raise);
}

/** The integer in a text such as `-7`, `1,000`, `10¹⁸`, `10^9+7` or `2e9`. Null if it is not one. */
export function parseInteger(text) {
  const plain = text
    .trim()
    .replaceAll("−", "-")
    .replace(/,(?=\d{3}(,|$))/g, "")
    .replace(RegExp(`[${SUPERSCRIPTS}]+`), (exponent) => `^${exponent.normalize("NFKC")}`)
    .replace(/(?<=^[-+]?)10\^/, "1e")
    .replace(/[*·×]10\^/, "e");
  const [, digits, exponent = 0, rest = 0] =
    /^([-+]?\d+)(?:e(\d{1,4})([-+]\d+)?)?$/i.exec(plain) ?? [];
  if (!digits) return null;
  const value = BigInt(digits) * 10n ** BigInt(exponent) + BigInt(rest);
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}
