import { Box } from "ink";
import { formatCount } from "../../common/counted.js";
import { paint } from "../../terminal/style.js";
import type { Pager } from "../pager.js";
import type { Session } from "../session.js";
import type { Size } from "../terminal.js";
import { clamp, excerpt, wrap } from "../text.js";
import { footer } from "./footer.js";
import { RunsPane, WaitingPane } from "./lists.js";
import { type Area, Pane, Rows } from "./parts.js";
import { LogPane, RunPane } from "./run.js";

const SMALLEST: Size = { columns: 40, rows: 14 };
const RULES = 4;

export function Screen({ session, size: { columns: width, rows } }: { session: Session; size: Size }) {
  if (width < SMALLEST.columns || rows < SMALLEST.rows) {
    const text = `Too small: pawl tui needs ${SMALLEST.columns}×${SMALLEST.rows}. Ctrl-C quits.`;
    return <Rows rows={wrap(text, width)} width={width} height={rows} />;
  }
  session.review?.update();
  const bottom = footer(session, width);
  const height = rows - bottom.length;
  const { pager, store } = session;
  return (
    <Box flexDirection="column" width={width} height={rows}>
      {pager ? (
        <PagerPane pager={pager} width={width} height={height - 1} />
      ) : store.runs.page?.length || store.runs.search || store.run ? (
        <Overview session={session} width={width} height={height} />
      ) : (
        <RunsPane session={session} width={width} height={height - 1} />
      )}
      <Footer session={session} width={width} height={bottom.length} />
    </Box>
  );
}

/** Drawn after the pager, since the keys depend on how much of a page has been shown. */
function Footer({ session, width, height }: Area & { session: Session }) {
  return <Rows rows={footer(session, width)} width={width} height={height} />;
}

/** Each list takes what it needs, up to a share of the screen, and the log has the rest. */
function Overview({ session, width, height }: Area & { session: Session }) {
  const room = height - RULES;
  const runs = clamp(session.store.runs.page?.length ?? 0, 1, Math.floor(room * 0.3));
  const waiting = clamp(session.store.inbox.rows.length, 1, Math.floor(room * 0.17));
  const facts = clamp(Math.floor(room / 4), 2, 5);
  return (
    <>
      <RunsPane session={session} width={width} height={runs} />
      <WaitingPane session={session} width={width} height={waiting} />
      <RunPane session={session} width={width} height={facts} />
      <LogPane session={session} width={width} height={room - runs - waiting - facts} />
    </>
  );
}

function PagerPane({ pager, width, height }: Area & { pager: Pager }) {
  const { rows, top, total } = pager.show(width - 3, height);
  const below = total - top - rows.length;
  const place = paint("dim", `rows ${formatCount(top + 1)}–${formatCount(top + rows.length)} of ${formatCount(total)}`);
  const note = total <= height ? "" : below ? `${place} ${paint("yellow", "↓ more")}` : place;
  const title = excerpt(pager.title);
  return <Pane hasFocus rows={rows.map((row) => `  ${row}`)} {...{ title, note, width, height }} />;
}
