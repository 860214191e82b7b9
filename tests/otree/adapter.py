from torbel.engine import Integer


async def bid(page):
    amount = await page.ask("bid", Integer("Your bid?", 0, page.js_vars["budget"], default=0))
    await page.send({"bid": amount})
    news = await page.receive()
    page.show(f"The highest bid was {news['highest']}.")


PAGES = {"auction/Bid": bid}
