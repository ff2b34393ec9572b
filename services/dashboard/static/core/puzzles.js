// The installed puzzles. Pages ask a puzzle how to name its instances, and know no parameter.

import { url } from "./address.js";
import { Problem, read, toJson } from "./api.js";
import * as format from "./format.js";
import { remember } from "./router.js";

const GRID_LABELS = { R: "Rows", C: "Columns", r0: "Start row", c0: "Start column" };

/** `unavailable` maps the id of each plug-in that does not load to the reason. */
export const catalogue = { puzzles: [], unavailable: {} };

let listing;
let lastChosenId;

/** Resolves to whether anything has changed since the last time. */
export async function loadPuzzles(signal) {
  const reply = await read("/v1/puzzles", signal);
  const previous = listing;
  listing = toJson(reply);
  catalogue.puzzles = reply.items.map((info) => new (info.domain.R ? GridPuzzle : Puzzle)(info));
  catalogue.unavailable = reply.unavailable;
  return listing !== previous;
}

/** The puzzle of a job or a report. One that is unavailable can still name its instances. */
export function puzzleOf({ puzzle: id }) {
  return find(id) ?? new Puzzle({ id, picture: "none" });
}

/** The puzzle that the URL names. Otherwise the one that the visitor last had, or the first. */
export function choosePuzzle({ puzzle: id }) {
  const puzzle = id ? find(id) : (find(lastChosenId) ?? catalogue.puzzles[0]);
  if (!puzzle) throw new Error(catalogue.unavailable[id] ?? `There is no puzzle named ${id}.`);
  lastChosenId = puzzle.id;
  // Otherwise Back could bring this page up with a puzzle that was chosen later.
  remember({ puzzle: puzzle.id });
  return puzzle;
}

const find = (id) => catalogue.puzzles.find((puzzle) => puzzle.id === id);

const span = ([low, high], dash) =>
  low === high ? format.integer(low) : `${format.integer(low)}${dash}${format.integer(high)}`;

const assignments = (params, names = Object.keys(params)) =>
  names.map((name) => `${name}=${format.integer(params[name])}`).join(", ");

/** It has the fields of an item of `GET /v1/puzzles`. */
class Puzzle {
  isGrid = false;

  constructor(info) {
    Object.assign(this, info);
    this.name = format.words(info.id);
  }

  /** The parameters whose bounds a form offers. */
  get boundedParameters() {
    return this.parameters;
  }

  /** A grid's sizes are few, so its forms have no fields for a sample unless they need them. */
  get offersSamples() {
    return !this.isGrid || this.domain.sampled;
  }

  labelOf(parameter) {
    return parameter;
  }

  describe(params) {
    return assignments(params);
  }

  /** `where` maps parameters to inclusive bounds. */
  describeBounds(where) {
    return Object.entries(where)
      .map(([name, bounds]) => `${name}=${span(bounds, "..")}`)
      .join(", ");
  }

  /** Empty for a job that has no bounds. */
  describeRangeOf({ where }) {
    return this.describeBounds(where);
  }

  answerUrl(params) {
    return url("/answers", { puzzle: this.id, ...params });
  }

  /** `params` is the instance that a query names. What it leaves out comes from an example. */
  async instanceIn(query) {
    return { params: this.paramsIn(query, this.parameters, this.example), ranges: {} };
  }

  /** The first parameter for which a query has something other than an integer. */
  unreadableIn(query) {
    const named = this.parameters.filter((name) => Object.hasOwn(query, name));
    return named.find((name) => format.parseInteger(query[name]) === null);
  }

  paramsIn(query, names, defaults) {
    const valueOf = (name) => {
      const value = Object.hasOwn(query, name) ? format.parseInteger(query[name]) : defaults[name];
      return value ?? defaults[name] ?? 0;
    };
    return Object.fromEntries(names.map((name) => [name, valueOf(name)]));
  }
}

/** Its first parameters are its size: `R` and `C`, or the `N` of a square. */
class GridPuzzle extends Puzzle {
  isGrid = true;
  isSquare = this.parameters[0] === "N";
  furtherParameters = this.parameters.slice(this.isSquare ? 1 : 2);
  hasStart = String(this.furtherParameters) === "r0,c0";

  get boundedParameters() {
    return this.isSquare ? ["N"] : ["R", "C"];
  }

  sizeOf({ R, C, N }) {
    return R === undefined ? { R: N, C: N } : { R, C };
  }

  paramsOf({ R, C }) {
    return this.isSquare ? { N: R } : { R, C };
  }

  labelOf(parameter) {
    return Object.hasOwn(GRID_LABELS, parameter) ? GRID_LABELS[parameter] : parameter;
  }

  /** `params` may be a size alone. */
  describe(params) {
    const { R, C } = this.sizeOf(params);
    const further = this.furtherParameters.filter((name) => Object.hasOwn(params, name));
    if (!further.length) return `${R}×${C}`;
    if (this.hasStart) return `${R}×${C} from ${format.cell([params.r0, params.c0])}`;
    return `${R}×${C} with ${assignments(params, further)}`;
  }

  describeBounds(where) {
    const { R = this.domain.R, C = this.domain.C } = this.sizeOf(where);
    const further = Object.entries(where).filter(([name]) => this.furtherParameters.includes(name));
    const sizes = `${span(R, "–")} × ${span(C, "–")}`;
    return further.length
      ? `${sizes}, ${super.describeBounds(Object.fromEntries(further))}`
      : sizes;
  }

  describeRangeOf({ R, C, where }) {
    return R ? this.describeBounds({ ...where, R, C }) : "";
  }

  /** The example is a grid that draws well. `ranges` has the values of a plug-in's parameters. */
  async instanceIn(query, signal) {
    const nearest = (side, [low, high]) => Math.min(Math.max(low, side), high);
    const example = this.paramsOf({ R: nearest(5, this.domain.R), C: nearest(7, this.domain.C) });
    const size = this.paramsIn(query, this.boundedParameters, example);
    const ranges = await this.#rangesOn(size, signal);
    const firsts = Object.entries(ranges).map(([name, range]) => [name, range?.first]);
    const further = this.paramsIn(query, this.furtherParameters, Object.fromEntries(firsts));
    return { params: { ...size, ...further }, ranges };
  }

  /** A size that the server refuses has none. Looking the instance up will say why. */
  async #rangesOn(size, signal) {
    if (this.hasStart || !this.furtherParameters.length) return {};
    try {
      return (await read(url(`/v1/puzzles/${this.id}/ranges`, this.sizeOf(size)), signal)).ranges;
    } catch (error) {
      if (error instanceof Problem) return {};
      throw error;
    }
  }
}
