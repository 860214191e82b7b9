// Sends a picked folder's paths, and says at once what the server would not take.

// The most that Django reads from one form.
const MOST_FILES = 100;

const page = document.querySelector(".uploads");
const megabytes = Number(page.dataset.megabytes);

function problemWith(files) {
  if (files.length > MOST_FILES) return `That is more than ${MOST_FILES} files. Upload them in a zip.`;
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  return bytes > megabytes * 2 ** 20 ? `The files come to more than ${megabytes} MB.` : "";
}

page.addEventListener("change", ({ target: input }) => {
  // A folder such as .git can hold thousands.
  const shown = new DataTransfer();
  for (const file of input.files) {
    if (!file.webkitRelativePath.includes("/.")) shown.items.add(file);
  }
  input.files = shown.files;
  input.setCustomValidity(problemWith([...input.files]));
  input.reportValidity();
});

page.addEventListener("submit", ({ target: { elements } }) => {
  if (!elements.paths) return;
  elements.paths.value = [...elements.files.files].map((file) => file.webkitRelativePath).join("\n");
});
