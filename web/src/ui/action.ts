import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { noteAction } from "./repeats.js";

/** Something that a person sets off. However often `start` is called, one is under way at a time. */
export function useAction<Result, Input = void>(perform: (input: Input) => Promise<Result>) {
  // `isPending` comes only with the next render, which a second press can beat.
  const isUnderWay = useRef(false);
  const { mutate, ...state } = useMutation({
    mutationFn: perform,
    onSettled() {
      isUnderWay.current = false;
    },
    // What went in or came out may be a secret, and goes with the view.
    gcTime: 0,
  });
  const start = (input: Input) => {
    noteAction();
    if (isUnderWay.current) return;
    isUnderWay.current = true;
    mutate(input);
  };
  return { ...state, start };
}
