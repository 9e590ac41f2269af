// Looking up the neighbors that Python found.

import { loadAll, loadPlaces, report } from "./data.js";

const { depth } = report.neighbors;

async function loadOnce() {
  const [places, ...lists] = await Promise.all([
    loadPlaces(report.neighbors),
    ...report.neighbors.lists.map((own) => loadAll([own.real, own.drawn, own.ranksInData, own.ranksInPicture])),
  ]);
  return {
    has: (row) => places[row] >= 0,

    // A point's k nearest in either space, as `Analysis.neighbors` sorts them.
    ofPoint(picture, row, k) {
      const [real, drawn, ranksInData, ranksInPicture] = lists[picture];
      const found = { kept: [], false: [], missing: [] };
      for (let rank = 1; rank <= k; rank++) {
        const at = places[row] * depth + rank - 1;
        const [inData, inPicture] = [ranksInData[at], ranksInPicture[at]];
        found[inPicture <= k ? "kept" : "missing"].push({ row: real[at], inData: rank, inPicture });
        if (inData > k) found.false.push({ row: drawn[at], inData, inPicture: rank });
      }
      return found;
    },

    // The points outside a group that are among its points' k nearest in the data, each with one link to it.
    ofGroup(picture, rows, k) {
      const [real] = lists[picture];
      const isSeen = new Uint8Array(report.n + report.nReference);
      for (const row of rows) isSeen[row] = 1;
      const [from, to] = [[], []];
      const listed = rows.filter((row) => places[row] >= 0);
      for (let rank = 0; rank < k; rank++) {
        for (const row of listed) {
          const other = real[places[row] * depth + rank];
          if (isSeen[other]) continue;
          isSeen[other] = 1;
          from.push(row);
          to.push(other);
        }
      }
      return { from, to, listed: listed.length };
    },
  };
}

let loading;

export function loadNeighbors() {
  loading ??= loadOnce();
  return loading;
}
