const seatPath = document.querySelector("[data-page]")?.dataset.page;

export const inLabSeat = Boolean(seatPath);

/** The participant's own address. A lab shows the page at its seat's, and says where theirs is. */
export const ownPath = seatPath ?? location.pathname;
