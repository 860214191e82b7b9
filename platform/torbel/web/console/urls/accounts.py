from django.contrib.auth.views import LogoutView
from django.urls import path

from torbel.web.console.views import accounts

urlpatterns = [
    path("sign-in/", accounts.SignIn.as_view(), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("enter/<slug:secret>", accounts.enter, name="enter"),
    path("researchers/", accounts.researchers, name="researchers"),
    path("password/", accounts.password, name="password"),
    path("tokens/", accounts.tokens, name="tokens"),
]
