import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { frameChoices, frameParameters } from "../../analysis/choices";
import { goToFrame } from "../../analysis/FrameList";
import { type FrameRow, rowsOf } from "../../analysis/replies";
import { type Feature, openPanel, shareOf, type State, useRoute } from "../../kit";
import { Frames } from "./Frames";
import { Rate, Strip, type StripReply } from "./Strip";
import "./frames.css";

const STRIP_HEIGHT = 40;

export default (state: State): Feature => {
  const whole = signal<StripReply | null>(null);
  const isKnown = signal(false);
  // A guess at the frames gets a strip only if the user asks.
  const wanted = state.keep<string>("frames.strip", "auto");
  const strip = {
    isShown: () =>
      whole.value !== null &&
      (wanted.value === "auto" ? !whole.value.is_guess : wanted.value === "on"),
    toggle: () => (wanted.value = strip.isShown() ? "off" : "on"),
  };

  function Loader() {
    const { value, error } = useRoute<StripReply>("frame_strip", frameParameters(state));
    useEffect(() => {
      whole.value = value?.count ? value : null;
      if (value !== undefined || error !== undefined) isKnown.value = true;
    }, [value, error]);
    return null;
  }

  function goToSlowFrame(direction: 1 | -1) {
    const budget = whole.value?.budget ?? 0;
    const slow = rowsOf<FrameRow>(whole.value ?? undefined).filter(({ dur }) => dur > budget);
    if (direction < 0) slow.reverse();
    const isAhead = ({ ts, dur }: FrameRow) =>
      direction * (shareOf(state.view.value, ts + BigInt(dur) / 2n) - 0.5) > 0.01;
    const next = slow.find(isAhead) ?? slow[0];
    if (next) goToFrame(state, next);
    else state.announce("No frame is over the budget");
  }

  const group = "Analyses";
  const enabled = () => whole.value !== null;
  return {
    applies: ({ counts }) => !!(counts.spans || counts.events),
    needs: ["frames", "frame", "frame_strip"],
    panels: [{ id: "frames", title: "Frames", order: 35, Content: () => <Frames strip={strip} /> }],
    Toolbar: Loader,
    busy: () => !isKnown.value, // the strip may yet take room from the tracks
    strips: [
      {
        title: "Frames",
        height: STRIP_HEIGHT,
        shown: strip.isShown,
        Content: () => whole.value && <Strip whole={whole.value} />,
        Controls: () => whole.value && <Rate whole={whole.value} />,
      },
    ],
    commands: [
      {
        title: "Show the figures of the frames",
        group,
        replaces: { command: "traceglass frames", words: "The Frames panel" },
        run: () => openPanel(state, "frames"),
      },
      { title: "Next frame over budget", key: "r", group, enabled, run: () => goToSlowFrame(1) },
      {
        title: "Previous frame over budget",
        key: "shift+r",
        group,
        enabled,
        run: () => goToSlowFrame(-1),
      },
      { title: "Show or hide the frame times", group, enabled, run: strip.toggle },
      {
        title: "Take the selected span as the frame",
        group,
        enabled: () => state.selected.value?.layer === "spans",
        run() {
          frameChoices(state).span.value = state.selected.value?.name ?? "";
          openPanel(state, "frames");
        },
      },
    ],
  };
};
