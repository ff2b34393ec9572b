// Which page each URL shows, and the frame around all of them.

import { server } from "./core/api.js";
import { h, patch } from "./core/dom.js";
import { exactMoment } from "./core/format.js";
import { reload, startRouter } from "./core/router.js";
import { endSession, identify } from "./core/session.js";
import { adminPage } from "./pages/admin.js";
import { answersPage } from "./pages/answers.js";
import { checkPage } from "./pages/check.js";
import { failurePage, rejectionPage } from "./pages/failure.js";
import { gradePage } from "./pages/grade.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { judgePage } from "./pages/judge.js";
import { overviewPage } from "./pages/overview.js";
import { reportPage } from "./pages/report.js";
import { signInPage } from "./pages/sign-in.js";
import { masthead } from "./parts/masthead.js";
import { notice } from "./parts/status.js";

const PAGES = {
  "/": overviewPage,
  "/jobs": jobsPage,
  "/jobs/:id": jobPage,
  "/jobs/:id/report": reportPage,
  "/jobs/:id/failures/:number": failurePage,
  "/jobs/:id/rejections/:number": rejectionPage,
  "/answers": answersPage,
  "/check": checkPage,
  "/grade": gradePage,
  "/judge": judgePage,
  "/admin": adminPage,
};

const [top, outage] = [document.querySelector(".masthead"), document.getElementById("outage")];

server.addEventListener("down", ({ detail: { reason, since } }) => {
  const headline = `Not updated since ${exactMoment(since)}. Reconnecting…`;
  patch(outage, notice("warning", headline, reason));
});
server.addEventListener("up", () => patch(outage));
server.addEventListener("unauthorized", signOut);

function signOut() {
  endSession();
  reload();
}

function errorPage(error) {
  return [h("h1", "This page cannot be shown"), notice("bad", error.message)];
}

function unknownPage() {
  const wayOut = h("a", { href: "/" }, "Go to the overview");
  return [h("h1", "Page not found"), notice("info", "There is no page at this address.", wayOut)];
}

/** The sign-in form stands in for any page, so that the URL stays as it is. */
function framed(page) {
  async function show(visit) {
    const me = await identify(visit.signal);
    patch(top, masthead(me, signOut));
    return me ? page(visit) : signInPage();
  }
  return (visit) => show(visit).catch(errorPage);
}

patch(top, masthead(null));
startRouter(
  Object.entries(PAGES).map(([pattern, page]) => [pattern, framed(page)]),
  framed(unknownPage),
);
