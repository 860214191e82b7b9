// The server carries a form out once. This keeps a double click from sending it again at all, since
// the browser would drop the first answer, and that may hold a token which is shown only once.

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.form?.getAttribute("method") !== "post") return;
  if (event.detail > 1) event.preventDefault();
  // The page stays where it is when the answer opens in a new tab, so each press is meant anew.
  else if (button.formTarget) button.formAction = `?pressed=${Date.now()}`;
});
