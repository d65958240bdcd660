import { Check, TriangleAlert } from "lucide-react";
import { useEffect, useState } from "react";
import { Line } from "../text/text.js";
import "./toast.css";

const SHOWN_MS = 4000;
const WARNING_SHOWN_MS = 12_000;

interface Announcement {
  readonly message: string;
  readonly isWarning: boolean;
}

let show: ((toast: Announcement) => void) | undefined;

export function announce(message: string, { isWarning = false } = {}): void {
  show?.({ message, isWarning });
}

/** Where `announce` is shown and spoken. The page has one. */
export function Toast() {
  const [toast, setToast] = useState<Announcement>();
  useEffect(() => {
    show = setToast;
    const timer = toast && setTimeout(() => setToast(undefined), toast.isWarning ? WARNING_SHOWN_MS : SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div className="toast" role="status">
      {toast && (
        <p data-warning={toast.isWarning}>
          {toast.isWarning ? <TriangleAlert /> : <Check />}
          <Line>{toast.message}</Line>
        </p>
      )}
    </div>
  );
}
