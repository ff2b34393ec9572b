// Which page each URL shows, and the frame around all of them.

import { pathOf, ROOT } from "./core/address.js";
import { forgetIdempotencyKeys, Outage, server, token } from "./core/api.js";
import { h, patch } from "./core/dom.js";
import { exactMoment } from "./core/format.js";
import { loadPuzzles } from "./core/puzzles.js";
import { freshness, repeat, warnIfOverdue } from "./core/refresh.js";
import { reload, startRouter } from "./core/router.js";
import { endSession, identify, may, me, startSession } from "./core/session.js";
import { adminPage, signInPage } from "./pages/access.js";
import { answersPage } from "./pages/answers.js";
import { checkPage } from "./pages/check.js";
import { failingSizePage, failurePage, rejectionPage } from "./pages/failure.js";
import { progressPage, reportPage } from "./pages/job.js";
import { jobsPage, newJobPage } from "./pages/jobs.js";
import { overviewPage } from "./pages/overview.js";
import { gradePage } from "./pages/grade.js";
import { judgePage } from "./pages/judge.js";
import { drafts } from "./parts/forms.js";
import { dismissToast, notice } from "./parts/status.js";

const PAGES = {
  "/": overviewPage,
  "/jobs": jobsPage,
  "/jobs/new": newJobPage,
  "/jobs/:id": progressPage,
  "/jobs/:id/report": reportPage,
  "/jobs/:id/failures/:number": failurePage,
  "/jobs/:id/sizes/:size": failingSizePage,
  "/jobs/:id/rejections/:number": rejectionPage,
  "/answers": answersPage,
  "/check": checkPage,
  "/grade": gradePage,
  "/judge": judgePage,
  "/admin": adminPage,
  "/sign-in": () => signInPage(),
};

/** The links of the top bar, each with the role that it needs. */
const SECTIONS = [
  ["Overview", "/", "read"],
  ["Jobs", "/jobs", "read"],
  ["Answers", "/answers", "read"],
  ["Check", "/check", "read"],
  ["Grade", "/grade", "submit"],
  ["Judge", "/judge", "judge"],
];

const [topBar, outage] = [document.querySelector(".masthead"), document.getElementById("outage")];
let whySignedOut = null;

/** The sign-in form stands in for any page, so that the URL stays as it is. */
function framed(page) {
  async function show(visit) {
    dismissToast();
    forgetIdempotencyKeys();
    const refusal = await identify(visit.signal);
    patch(topBar, masthead());
    if (!me) return signInPage(whySignedOut, refusal);
    await loadPuzzles(visit.signal);
    visit.signal.throwIfAborted();
    return page(visit);
  }
  return (visit) => warnIfOverdue(show(visit)).catch((error) => errorPage(error, visit));
}

function errorPage(error, { signal }) {
  const willPass = error instanceof Outage;
  if (willPass) setTimeout(repeat, 1000, signal, () => reload(), true);
  const advice = willPass && "The page will appear as soon as it does.";
  return [h("h1", "This page cannot be shown"), notice("bad", error.message, advice)];
}

function unknownPage() {
  const wayOut = h("a", { href: "/" }, "Go to the overview");
  return [h("h1", "Page not found"), notice("info", "There is no page at this address.", wayOut)];
}

function masthead() {
  const current = `/${pathOf().split("/")[1]}`;
  const link = ([text, href]) => h("a", { href, "aria-current": href === current && "page" }, text);
  const logo = h("img", { src: `${ROOT}/static/icon.svg`, alt: "" });
  return [
    h("a.brand", { href: "/" }, logo, "gridproof"),
    h("nav", { "aria-label": "Main" }, SECTIONS.filter(([, , role]) => may(role)).map(link)),
    h(
      "div.aside",
      may("admin") && link(["Admin", "/admin"]),
      h("a", { href: "/docs" }, "API"),
      me && identity(),
    ),
  ];
}

function identity() {
  const title = me.name ? `${me.name} · ${me.role}` : me.role;
  const isReader = me.role === "read";
  return [
    isReader && h("span.badge.warning.identity", { title }, "Read-only"),
    !isReader && token.get() && h("span.badge.waiting.identity", { title }, h("span", title)),
    token.get() && h("button.small", { onclick: () => signOut(null) }, "Sign out"),
  ];
}

function signOut(reason) {
  whySignedOut = reason;
  endSession();
  drafts.clear();
  reload();
}

/** A sign-in link has its token after the `#`, which browsers send to no server and no log. */
function takeTokenFromLink() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  history.replaceState(null, "", location.pathname + location.search);
  startSession(given);
  return true;
}

freshness.addEventListener("stale", ({ detail: { reason, since } }) => {
  const headline = `Not updated since ${exactMoment(since)}. Trying again…`;
  patch(outage, notice("warning", headline, reason));
});
freshness.addEventListener("fresh", () => {
  patch(outage);
  dismissToast();
});
server.addEventListener("unauthorized", ({ detail }) => signOut(detail));
addEventListener("hashchange", () => takeTokenFromLink() && reload());

takeTokenFromLink();
patch(topBar, masthead());
startRouter(
  Object.entries(PAGES).map(([pattern, page]) => [pattern, framed(page)]),
  framed(unknownPage),
);
