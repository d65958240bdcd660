import "./theme.css";
import "./base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache.js";
import { App } from "./shell/app.js";
import { manageScrolling } from "./shell/scroll.js";
import { applySavedTheme } from "./shell/theme-button.js";
import { keepFocus } from "./ui/focus.js";
import { dropRepeats } from "./ui/repeats.js";

applySavedTheme();
manageScrolling();
dropRepeats();
keepFocus();
createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <App />
  </QueryClientProvider>,
);
