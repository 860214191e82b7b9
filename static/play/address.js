/** The participant's own address. A lab shows the page at its seat's, and says where theirs is. */
export const ownPath = document.querySelector("[data-page]")?.dataset.page ?? location.pathname;
