// Start Swagger UI. The Content-Security-Policy forbids the usual inline script.

import { ROOT } from "./core/address.js";

const dark = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followTheme);
followTheme();

window.SwaggerUIBundle({
  url: ROOT + "/openapi.json",
  dom_id: "#docs",
  deepLinking: true,
  validatorUrl: null, // the default is a service on the internet
});
