// Put text on the clipboard.

/** Browsers offer `navigator.clipboard` only over https and on localhost. */
export async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const copied = document.execCommand("copy");
  document.oncopy = null;
  if (!copied) throw new Error("The browser does not allow copying here.");
}
