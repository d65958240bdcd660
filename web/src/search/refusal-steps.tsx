import { useMutation } from "@tanstack/react-query";
import { ChevronDown, ChevronUp } from "lucide-react";
import { api } from "../api/client.js";
import { IconButton } from "../ui/button.js";
import { ErrorText } from "../ui/notice.js";

interface Props {
  readonly run: string;
  readonly picked: number | undefined;
  readonly onPick: (step: number) => void;
}

/** Steps from one refused call to another. With no step picked, the next is the run's first, and the previous its last. */
export function RefusalSteps({ run, picked, onPick }: Props) {
  const { mutate, data, error, variables } = useMutation({
    mutationFn: ({ from, isNext }: { from: number | undefined; isNext: boolean }) =>
      api.refusal(run, isNext ? { after: from ?? 0 } : { before: from }),
  });
  const go = (isNext: boolean) =>
    mutate({ from: picked, isNext }, { onSuccess: ({ step }) => step !== null && onPick(step) });
  const isAtEnd = data?.step === null && variables?.from === picked;
  const none = picked === undefined ? "No call of this run was refused." : undefined;

  return (
    <>
      <span className="refusal-steps faint">
        Refusals
        <IconButton label="Previous refusal" icon={ChevronUp} onClick={() => go(false)} />
        <IconButton label="Next refusal" icon={ChevronDown} onClick={() => go(true)} />
      </span>
      <p className="faint" role="status" hidden={!error && !isAtEnd}>
        {error && <ErrorText error={error} />}
        {isAtEnd && (none ?? `There is no ${variables?.isNext ? "later" : "earlier"} refusal.`)}
      </p>
    </>
  );
}
