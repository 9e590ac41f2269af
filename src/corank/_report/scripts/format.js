// Numbers as Python prints them. Scores arrive rounded, in whole ten-thousandths.

export const UNITS = 10_000;

export function score(units, decimals = 4) {
  if (units === null || Number.isNaN(units)) return "-";
  const value = units / UNITS;
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (Math.abs(value) < 1e4) return value.toFixed(decimals);
  return d3
    .format(".3~g")(value)
    .replace("−", "-")
    .replace(/\+(\d)$/, "+0$1");
}

export function grouped(count) {
  return count.toLocaleString("en-US");
}

export function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}
