// The controls and the clock of a replay. A position is the number of moves made.

import { h } from "../core/dom.js";
import { icon, iconButton } from "../parts/status.js";
import { clamp } from "./viewport.js";

const STEP_PACE = 3; // moves per second
const LONGEST_PLAY_SECONDS = 120;
const SPEEDS = [0.25, 1, 4, 16];
const STILL = matchMedia("(prefers-reduced-motion: reduce)");

/** Calls `onFrame(position, phase, playing)` to draw, and `onRest(position)` on coming to rest. */
export function player({ last, start, onFrame, onRest }) {
  let time = start; // between two positions while a move is being animated
  let playing = false;
  let frame = null;

  const position = () => Math.ceil(time);
  const playButton = h("button.icon-button.primary", { onclick: toggle });
  const slider = h("input", {
    type: "range",
    max: last,
    "aria-label": "Moves made",
    oninput: () => jump(slider.valueAsNumber),
    onchange: () => onRest?.(position()),
  });
  const move = h("input", {
    type: "number",
    min: 0,
    max: last - 1,
    placeholder: "Go to move",
    "aria-label": "Go to move",
    onchange: goToMove,
    onkeydown: ({ key }) => key === "Enter" && goToMove(),
  });
  const speed = h(
    "select",
    { "aria-label": "Speed" },
    SPEEDS.map((value) => h("option", { value, selected: value === 1 }, `${value}×`)),
  );
  const element = h(
    "div.player",
    iconButton("first", "To the start", () => rest(0)),
    iconButton("back", "Step back", () => rest(Math.max(0, position() - 1))),
    playButton,
    iconButton("forward", "Step forward", stepForward),
    iconButton("last", "To the end", () => rest(last)),
    slider,
    speed,
    move,
  );

  function show() {
    const label = playing ? "Pause" : "Play";
    if (playButton.title !== label) {
      Object.assign(playButton, { title: label, ariaLabel: label });
      playButton.replaceChildren(icon(playing ? "pause" : "play"));
    }
    slider.value = position();
    onFrame(position(), STILL.matches ? 1 : 1 - (position() - time), playing);
  }

  function jump(to) {
    cancelAnimationFrame(frame);
    [time, playing] = [to, false];
    show();
  }

  function rest(at) {
    jump(at);
    onRest?.(at);
  }

  /** `pace` is asked on every frame, so that a change of speed applies at once. */
  function glide(goal, pace, before = performance.now()) {
    frame = requestAnimationFrame((now) => {
      if (!element.isConnected) return;
      time += (pace() * Math.max(1, now - before)) / 1000;
      if (time >= goal) return rest(goal);
      show();
      glide(goal, pace, now);
    });
  }

  /** Moves are numbered from 0, so move 0 is shown when one has been made. */
  function goToMove() {
    if (move.value) rest(clamp(Math.floor(move.valueAsNumber) + 1, 0, last));
  }

  function stepForward() {
    jump(position());
    if (time === last) return;
    time += Number.EPSILON * last; // the move counts at once, so quick presses add up
    show();
    glide(position(), () => STEP_PACE);
  }

  function toggle() {
    if (playing) return rest(position());
    jump(position() === last ? 0 : position());
    playing = true;
    show();
    glide(last, () => speed.value * Math.max(STEP_PACE, last / LONGEST_PLAY_SECONDS));
  }

  show();
  return element;
}
