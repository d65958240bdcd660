import { ListFilter, X } from "lucide-react";
import { useState } from "react";
import { navigate, useHistoryState } from "wouter/use-browser-location";
import { formatCount } from "../../../src/common/counted.js";
import { TextFilter } from "../filters/filters.js";
import { addressWith } from "../filters/parameters.js";
import { IconButton } from "../ui/button.js";
import { ErrorNotice } from "../ui/notice.js";
import { CallFilters, CallPager, NO_SEARCH, SearchBar, useCallQuery, useCalls } from "./call-search.js";
import { Hit } from "./hit.js";
import { RefusalSteps } from "./refusal-steps.js";

interface Props {
  readonly run: string;
  readonly picked: number | undefined;
  readonly onPick: (step: number) => void;
}

/** Finds one run's calls. It stands above the timeline, where a hit picks its step. */
export function RunSearch({ run, picked, onPick }: Props) {
  const query = useCallQuery();
  const { text: _text, before: _before, ...filters } = query;
  const isSearching = Object.keys(query).length > 0;
  const [showsFilters, setShowsFilters] = useState(Object.keys(filters).length > 0);
  const calls = useCalls({ ...query, run }, { enabled: isSearching });
  const state = useHistoryState();
  const found = calls.data?.calls;
  const count = found && `${found.length || "No"} ${found.length === 1 ? "call" : "calls"}`;

  return (
    <div className="run-search">
      <SearchBar calls={calls}>
        <div className="row">
          <TextFilter type="search" name="text" label="Search this run" />
          <IconButton
            label="Filters"
            icon={ListFilter}
            aria-expanded={showsFilters}
            data-active={Object.keys(filters).length > 0}
            onClick={() => setShowsFilters(!showsFilters)}
          />
          <RefusalSteps run={run} picked={picked} onPick={onPick} />
        </div>
        {showsFilters && <CallFilters />}
      </SearchBar>
      {isSearching && (
        <section className="run-hits" aria-label="Search results">
          <header className="row">
            <span className="faint" role="status">
              {!calls.error && (count ? `${count} found${calls.data?.next ? ", and more" : ""}` : "Searching…")}
            </span>
            <CallPager calls={calls} />
            <IconButton label="End the search" icon={X} onClick={() => navigate(addressWith(NO_SEARCH))} />
          </header>
          {calls.error && <ErrorNotice error={calls.error} />}
          {/* A new list for each search and page, so that it begins at its top. */}
          <ol key={JSON.stringify(query)} className="hits" aria-busy={calls.isPlaceholderData}>
            {found?.map((call) => (
              <Hit
                key={call.step}
                call={call}
                link={{ href: addressWith({ step: call.step }), state }}
                isCurrent={call.step === picked}
              >
                <span className="place">Step {formatCount(call.step)}</span>
              </Hit>
            ))}
          </ol>
        </section>
      )}
    </div>
  );
}
