from django.contrib.auth.views import LogoutView
from django.urls import path

from torbel.web.console.views import own_account, researchers, signing_in

urlpatterns = [
    path("sign-in/", signing_in.SignIn.as_view(), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("enter/<slug:secret>", signing_in.enter, name="enter"),
    path("setup/", signing_in.setup, name="setup"),
    path("welcome/<slug:uidb64>/<slug:token>/", signing_in.Welcome.as_view(), name="welcome"),
    path("researchers/", researchers.researchers, name="researchers"),
    path("researchers/<int:account>/", researchers.researcher, name="researcher"),
    path("account/", own_account.own_keys, name="own_account"),
    path("password/", own_account.password, name="password"),
    path("tokens/", own_account.tokens, name="tokens"),
]
