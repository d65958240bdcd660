import { ChevronLeft, ChevronRight, ChevronsLeft } from "lucide-react";
import { Link } from "wouter";
import { addressWith, FIRST_PAGE } from "./parameters.js";
import "./filters.css";

interface PageLink {
  readonly href: string;
  readonly state?: object;
}

interface Props {
  readonly isFirst: boolean;
  readonly newer: PageLink | undefined;
  readonly older: PageLink | undefined;
}

export function Pager({ isFirst, newer, older }: Props) {
  if (isFirst && !older) return null;
  // A frame later, so that the place on the page that is left has been noted for Back.
  const link = { className: "button", onClick: () => requestAnimationFrame(() => scrollTo(0, 0)) };
  return (
    <nav className="row pages" aria-label="Pages">
      {!isFirst && (
        <Link {...link} href={addressWith(FIRST_PAGE)}>
          <ChevronsLeft /> Newest
        </Link>
      )}
      {newer && (
        <Link {...link} {...newer}>
          <ChevronLeft /> Newer
        </Link>
      )}
      {older && (
        <Link {...link} {...older}>
          Older <ChevronRight />
        </Link>
      )}
    </nav>
  );
}
